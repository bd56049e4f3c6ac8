{{ wall_summary_query() }}
