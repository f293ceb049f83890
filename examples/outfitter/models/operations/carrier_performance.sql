select
    carrier,
    count(*) as parcel_count,
    count(*) filter (where delivered_at > promised_at) as late_count
from {{ ref('stg_shipments') }}
where delivered_at is not null
group by carrier
