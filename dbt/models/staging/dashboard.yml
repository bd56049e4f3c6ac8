version: 2

models:
  - name: wall_design_keys
    description: One row per design that is not deleted. It calls no function, so a filter lists them quickly.
    config:
      meta:
        superset: {}
    columns:
      - name: wall_design_key
        description: Identifies the design.

exposures:
  - name: walls
    label: Walls
    type: dashboard
    description: How far each wall has come, what can be built now, and which designs need mending.
    owner: {name: Rotunda}
    depends_on:
      - ref('segment_progress')
      - ref('wall_design_errors')
      - ref('wall_design_keys')
    config:
      meta:
        superset:
          filters:
            - {name: Design, model: wall_design_keys, column: wall_design_key}
          charts:
            - slice_name: Progress by segment
              model: segment_progress
              viz_type: echarts_timeseries_bar
              height: 44
              params:
                x_axis:
                  expressionType: SQL
                  sqlExpression: concat(wall_design_key, ' / ', segment_id)
                  label: segment
                metrics: [bricks_placed, bricks_left]
                stack: Stack
                sort_series_type: name
                sort_series_ascending: true
                row_limit: 200
                show_legend: true
                y_axis_format: ",d"
                y_axis_title: Bricks
                y_axis_title_margin: 40
                y_axis_title_position: Left

            - slice_name: Can be built now
              description: Unfinished segments that rest only on finished ones.
              model: segment_progress
              viz_type: table
              width: 6
              height: 36
              params:
                query_mode: aggregate
                groupby: [wall_design_key, segment_id]
                metrics: [bricks_left, share_placed]
                adhoc_filters:
                  - {expressionType: SQL, clause: WHERE, sqlExpression: parents_finished and not is_finished}
                show_cell_bars: false
                row_limit: 1000

            - slice_name: Designs with errors
              model: wall_design_errors
              viz_type: table
              width: 6
              height: 36
              params:
                query_mode: raw
                all_columns: [wall_design_key, version, error]
                show_cell_bars: false
                row_limit: 1000
