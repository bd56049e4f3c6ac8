{{ events_query() }}
