package main

import (
	"context"
	"fmt"

	"updraft/engine/state"
	"updraft/engine/value"
	"updraft/infra/checks/internal/trial"
)

// snapshot is a stack's records beside what the account holds of each. It resolves expressions from the account.
type snapshot struct {
	state.Contents
	live map[string]value.Map
}

func (r *replay) snapshot(ctx context.Context) (*snapshot, error) {
	contents, err := r.user.Records(ctx, r.stack)
	if err != nil {
		return nil, err
	}
	s := &snapshot{contents, map[string]value.Map{}}
	for id, record := range contents.Resources {
		if !trial.Readable(record.Type) {
			continue
		}
		if s.live[id], err = r.account.Read(ctx, record.Type, record.PhysicalID); err != nil {
			return nil, err
		}
		if s.live[id] == nil {
			return nil, fmt.Errorf("%s is in state, but not in the account", id)
		}
	}
	return s, nil
}

func (s *snapshot) Ref(id string) (any, error) { return s.Resources[id].RefValue(), nil }

func (s *snapshot) Attribute(id, name string) (any, error) {
	if v := s.live[id][name]; v != nil {
		return v, nil
	}
	return value.Unknown{}, nil
}
