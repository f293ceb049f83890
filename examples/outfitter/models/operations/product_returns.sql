with sales as (
    select
        product_id,
        sum(quantity) as units_sold,
        sum(case when order_id in (select order_id from {{ ref('stg_refunds') }}) then quantity else 0 end)
            as units_returned
    from {{ ref('fct_order_lines') }}
    group by product_id
)

select
    sku,
    product_name,
    units_sold,
    units_returned,
    rank() over (partition by category order by units_returned desc) as rank_in_category
from {{ ref('dim_products') }}
inner join sales using (product_id)
where not is_discontinued
