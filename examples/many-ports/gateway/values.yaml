image: registry.example/gateway:1.0.0
tenants:
  firstPort: 10000
  count: 3
