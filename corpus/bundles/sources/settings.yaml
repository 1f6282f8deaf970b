refunds:
  most: 250.5
files:
  secret: ["**/.env*", "**/*.pem"]
mail:
  terms: [diagnosis, Straße]
  signature: null
