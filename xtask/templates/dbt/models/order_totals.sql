select
    id as order_id,
    order_total(raw_value) as total_cents
from {{ source('shop', 'orders') }}
