package main

import (
	"context"
	"iter"
	"slices"
)

type finished struct {
	subject *subject
	result  result
}

// schedule runs width subjects at once, but never two that give a resource the same name.
func schedule(ctx context.Context, pending []*subject, width int, try func(*subject) result) iter.Seq[finished] {
	return func(yield func(finished) bool) {
		ended, held := make(chan finished, width), map[string]bool{}
		free := func(s *subject) bool {
			return !slices.ContainsFunc(s.names, func(name string) bool { return held[name] })
		}
		hold := func(s *subject, taken bool) {
			for _, name := range s.names {
				held[name] = taken
			}
		}
		for running := 0; running > 0 || len(pending) > 0 && ctx.Err() == nil; {
			if i := slices.IndexFunc(pending, free); i >= 0 && running < width && ctx.Err() == nil {
				next := pending[i]
				pending = slices.Delete(pending, i, i+1)
				hold(next, true)
				running++
				go func() { ended <- finished{next, try(next)} }()
				continue
			}
			done := <-ended
			hold(done.subject, false)
			running--
			if !yield(done) {
				return
			}
		}
	}
}
