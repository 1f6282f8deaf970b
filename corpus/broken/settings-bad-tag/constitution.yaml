token: !env TOKEN
