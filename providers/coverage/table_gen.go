package coverage

func lookup(string) *Type { return nil }
