paths: &paths [vendor, *paths]
