database_name: Shop
sqlalchemy_uri: postgresql://bi@db/shop
uuid: db
