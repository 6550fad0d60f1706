# One TCP port for each tenant. Try --set tenants.count=100.
tenants:
  count: 10000
