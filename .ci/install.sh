# What users install: the wheel and the npm package that earlier steps have left in target/dist, and the commit checks.
PATH=$PWD/target/python/bin:$PWD/target/node/bin:$PATH pytest --quiet tests/install
