select
    id as page_view_id,
    customer_id,
    path,
    utm_source,
    device,
    viewed_at
from {{ source('web', 'page_views') }}
where not is_bot
