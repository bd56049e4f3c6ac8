{{ titles_query() }}
