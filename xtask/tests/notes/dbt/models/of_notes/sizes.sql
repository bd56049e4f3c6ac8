{{ sizes_query() }}
