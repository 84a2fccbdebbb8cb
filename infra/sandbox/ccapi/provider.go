package ccapi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"updraft/providers"
	"updraft/providers/coverage"
	"updraft/schema"
)

// handled returns what a type's provider handles. A nil Tree is everything.
func (s *Server) handled(t *schema.Type) coverage.Tree {
	if declared := s.coverage(t.Name); declared != nil {
		return declared.Handled
	}
	return nil
}

func (s *Server) handledPart(t *schema.Type, doc object) object {
	part, _ := prune(s.handled(t), without(doc, t.ReadOnly)).(object)
	return part
}

// throughProvider returns the step that has an SDK provider carry out an operation.
func (s *Server) throughProvider(provider providers.Provider, t *schema.Type, op providers.Op, seed string, prior *providers.Record, doc object) func() (string, time.Duration, error) {
	req := &providers.Request{
		Op: op, Scope: s.cfg.Scope, Type: t.Name, Stack: "cc", LogicalID: generator{t: t}.resource(),
		Prior: prior, Token: seed[:32], Owner: unasked + seed[32+len(unasked):], Started: time.Now(),
	}
	call := provider.Delete
	if op != providers.Delete {
		req.Desired, call = s.handledPart(t, doc), provider.Update
		req.Owner = cmp.Or(takeOwner(t, req.Desired), req.Owner)
	}
	if op == providers.Create {
		call = provider.Create
	}
	prepared := false
	return func() (string, time.Duration, error) {
		req.Now = time.Now()
		if !prepared {
			fixed, err := provider.Prepare(s.ctx, req)
			if err != nil {
				return "", 0, err
			}
			req.Memo, prepared = fixed.Memo, true
		}
		result, err := call(s.ctx, req)
		key := resourceKey{t.Name, result.PhysicalID}
		if prior != nil {
			key.identifier = cmp.Or(key.identifier, prior.PhysicalID)
		}
		switch {
		case err != nil:
			return key.identifier, 0, err
		case result.Skipped != "":
			return "", 0, failure(providers.Terminal, "%s", result.Skipped)
		case result.Pending:
			if req.Resumed = true; result.Memo != nil {
				req.Memo = result.Memo
			}
			return key.identifier, max(result.RetryAfter, 10*time.Millisecond), nil
		}
		s.store(key, doc)
		if op == providers.Create && len(t.Identifier) == 1 && schema.Covers(t.ReadOnly, t.Identifier[0]) {
			return cmp.Or(identifierOf(t, doc), key.identifier), 0, nil
		}
		return key.identifier, 0, nil
	}
}

// readThroughProvider takes the handled part from the account, and the rest from what was last written.
func (s *Server) readThroughProvider(ctx context.Context, provider providers.Provider, t *schema.Type, key resourceKey, written object) (object, *providers.Record, error) {
	record := &providers.Record{
		Type: t.Name, PhysicalID: key.identifier, Region: s.cfg.Scope.Region, Account: s.cfg.Scope.Account,
		Properties: s.handledPart(t, written),
	}
	seen, err := provider.Read(ctx, &providers.Request{Scope: s.cfg.Scope, Type: t.Name, Prior: record, Now: time.Now()})
	if isNotFound(err) {
		s.store(key, nil)
		return nil, nil, notFound(key)
	}
	if err != nil {
		return nil, nil, err
	}
	doc := clone(seen.Properties)
	if doc == nil {
		doc = object{}
	}
	for path, value := range clone(seen.Attributes) {
		if t.At(path) != nil && valueAt(doc, path) == nil && value != "" && (schema.Covers(t.ReadOnly, path) || schema.Covers(t.NameProperties, path)) {
			setAt(doc, path, value)
		}
	}
	if parts := strings.Split(key.identifier, "|"); len(parts) == len(t.Identifier) {
		for i, path := range t.Identifier {
			if valueAt(doc, path) == nil {
				setAt(doc, path, parts[i])
			}
		}
	}
	doc, _ = typed(t.Root, without(doc, t.WriteOnly)).(object)
	record.Ref, record.Attributes, record.Properties = seen.Ref, seen.Attributes, s.handledPart(t, doc)
	overlay(s.handled(t), doc, without(without(written, t.WriteOnly), t.ReadOnly))
	showOwner(t, doc, seen.Owner)
	return doc, record, nil
}

// typed gives the scalars of a provider's reading, which come in any spelling, the types that a handler returns.
func typed(shape *schema.Shape, value any) any {
	if shape == nil {
		return value
	}
	switch v := value.(type) {
	case object:
		if shape.Kind == schema.String {
			return encode(v)
		}
		for key, child := range v {
			if v[key] = typed(shape.Child(key), child); child == nil {
				delete(v, key)
			}
		}
		return v
	case []any:
		for i := range v {
			v[i] = typed(shape.Items, v[i])
		}
		return v
	}
	text := fmt.Sprint(value)
	switch shape.Kind {
	case schema.String:
		return text
	case schema.Boolean:
		return strings.EqualFold(text, "true")
	case schema.Integer, schema.Number:
		if _, err := strconv.ParseFloat(text, 64); err == nil && json.Valid([]byte(text)) {
			return json.Number(text)
		}
	case schema.Object, schema.Map:
		if fields, err := parseObject(text); err == nil {
			return fields
		}
	}
	return value
}

// prune returns the part of a value that a tree covers.
func prune(tree coverage.Tree, value any) any {
	if tree == nil {
		return value
	}
	switch v := value.(type) {
	case []any:
		items := make([]any, len(v))
		for i := range v {
			items[i] = prune(tree, v[i])
		}
		return items
	case object:
		fields := object{}
		for key, subtree := range tree {
			if v[key] == nil {
				continue
			}
			fields[key] = prune(subtree, v[key])
			// An object that held nothing else is left out with its contents.
			if encode(fields[key]) == "{}" && encode(v[key]) != "{}" {
				delete(fields, key)
			}
		}
		return fields
	}
	return value
}

// overlay adds to live the part of written that the tree does not cover.
func overlay(tree coverage.Tree, live, written any) {
	if tree == nil {
		return
	}
	if items, ok := written.([]any); ok {
		candidates, _ := live.([]any)
		for i, item := range items {
			overlay(tree, closest(item, candidates, i), item)
		}
		return
	}
	into, ok := live.(object)
	fields, _ := written.(object)
	if !ok {
		return
	}
	for key, value := range fields {
		subtree, covered := tree[key]
		switch {
		case !covered:
			into[key] = value
		case into[key] != nil:
			overlay(subtree, into[key], value)
		default:
			rest := object{}
			if overlay(subtree, rest, value); len(rest) > 0 {
				into[key] = rest
			}
		}
	}
}

// closest finds an item again in a list that the account may have reordered. A tie goes to the one at its index.
func closest(item any, candidates []any, index int) any {
	fields, _ := item.(object)
	var best any
	most := 0
	for i, candidate := range candidates {
		other, _ := candidate.(object)
		score := 0
		if i == index {
			score = 1
		}
		for key, value := range fields {
			if reflect.DeepEqual(value, other[key]) {
				score += 2
			}
		}
		if score > most {
			best, most = candidate, score
		}
	}
	return best
}
