package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol/types"

	"updraft/engine/route"
	"updraft/engine/state"
	"updraft/engine/value"
	"updraft/schema"
)

// readable reports whether Cloud Control can say what the account holds of a type.
func readable(typeName string) bool {
	facts := schema.Lookup(typeName)
	return facts != nil && facts.Provisionable && !route.Inert(typeName) && !route.Custom(typeName)
}

// read returns nil for a resource that is not in the account.
func (r *replay) read(ctx context.Context, typeName, id string) (value.Map, error) {
	out, err := r.account.GetResource(ctx, &cloudcontrol.GetResourceInput{TypeName: &typeName, Identifier: &id})
	if _, absent := errors.AsType[*types.ResourceNotFoundException](err); absent {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", id, err)
	}
	var live value.Map
	return live, json.Unmarshal([]byte(aws.ToString(out.ResourceDescription.Properties)), &live)
}

// removeRetained frees the names of what the stack left in the account, for the cases that follow.
func (r *replay) removeRetained(ctx context.Context) error {
	contents, err := r.records(ctx)
	for _, left := range contents.Retained {
		if !readable(left.Type) {
			continue
		}
		_, err := r.account.DeleteResource(ctx, &cloudcontrol.DeleteResourceInput{TypeName: &left.Type, Identifier: &left.PhysicalID})
		for live := (value.Map{}); err == nil && live != nil; time.Sleep(r.user.Poll) {
			live, err = r.read(ctx, left.Type, left.PhysicalID)
		}
		if err != nil {
			return fmt.Errorf("remove the retained %s: %w", left.Address, err)
		}
	}
	return err
}

// snapshot is a stack's records beside what the account holds of each. It resolves expressions from the account.
type snapshot struct {
	state.Contents
	live map[string]value.Map
}

func (r *replay) snapshot(ctx context.Context) (*snapshot, error) {
	contents, err := r.records(ctx)
	if err != nil {
		return nil, err
	}
	s := &snapshot{contents, map[string]value.Map{}}
	for id, record := range contents.Resources {
		if !readable(record.Type) {
			continue
		}
		if s.live[id], err = r.read(ctx, record.Type, record.PhysicalID); err != nil {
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
