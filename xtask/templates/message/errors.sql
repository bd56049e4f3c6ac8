select @ID@, @FUNCTION@_error(raw_value) as error, raw_value
from {{ source('app', 'raw_@FUNCTION@') }}
where error is not null
