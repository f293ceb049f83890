view: orders {
  sql_table_name: analytics.orders ;;
  parameter: by { type: unquoted allowed_value: { value: "status" } allowed_value: { value: "note" } }
  dimension: id { primary_key: yes }
  dimension: customer_id { sql: ${TABLE}.customer_id ;; }
  # One of two, by région
  dimension: chosen { sql: {% if by._is_filtered %} ${TABLE}.{% parameter by %} {% else %} upper(status) {% endif %} ;; }
  measure: revenue { type: sum sql: ${TABLE}.amount ;; filters: [chosen: "PAID"] }
}
view: buyers {
  derived_table: { sql: {% assign n = 'id' %} select {{ n }}, "région" as area from analytics.customers where {% condition area %} name {% endcondition %} ;; }
  dimension: id {}
  dimension: area {}
}
