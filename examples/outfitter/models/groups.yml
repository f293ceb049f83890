groups:
  - name: platform
    owner: {name: Data Platform, email: data-platform@example.com}
  - name: finance
    owner: {name: Finance Analytics, email: finance-analytics@example.com}
  - name: marketing
    owner: {name: Growth, email: growth@example.com}
  - name: operations
    owner: {name: Fulfilment, email: fulfilment@example.com}
