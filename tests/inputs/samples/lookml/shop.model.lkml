include: "*.view"
explore: orders {
  sql_always_where: orders.tax > 0 ;;
  join: buyer { from: buyers sql_on: ${orders.customer_id} = ${buyer.id} ;; }
}
