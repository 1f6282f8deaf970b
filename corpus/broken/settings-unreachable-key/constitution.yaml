hosts:
  example.com: allowed
