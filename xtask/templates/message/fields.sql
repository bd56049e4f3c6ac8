select
    @ID@,
    {{ expand_fields('@DECODED@', function='@FUNCTION@') }}
from (
    select @ID@, @FUNCTION@(raw_value) as @DECODED@
    from {{ source('app', 'raw_@FUNCTION@') }}
    where @FUNCTION@_error(raw_value) is null
)
