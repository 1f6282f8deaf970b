[main, release]: protected
