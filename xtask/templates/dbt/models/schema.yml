version: 2

sources:
  - name: shop
    tables:
      - name: orders

models:
  - name: order_totals
    description: What each order costs.
    columns:
      - name: order_id
        description: Identifies the order.
        data_tests: [unique]
      - name: total_cents
        description: The sum of the items, or NULL for an order that cannot be read.
