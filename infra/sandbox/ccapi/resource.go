package ccapi

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"updraft/providers"
	"updraft/schema"
)

const pageSize = 100

// plainIdentifier turns an identifier that is given as a JSON object into its values joined by pipes.
func plainIdentifier(t *schema.Type, identifier string) string {
	if fields, err := parseObject(identifier); err == nil && identifierOf(t, fields) != "" {
		return identifierOf(t, fields)
	}
	return identifier
}

// identifierOf returns "" if a part is missing.
func identifierOf(t *schema.Type, doc object) string {
	parts := make([]string, len(t.Identifier))
	for i, path := range t.Identifier {
		if parts[i] = textAt(doc, path); parts[i] == "" {
			return ""
		}
	}
	return strings.Join(parts, "|")
}

func (s *Server) planCreate(_ context.Context, t *schema.Type, in *input, seed string) (job, error) {
	doc, err := parseObject(in.DesiredState)
	if err != nil {
		return job{}, refuse("ValidationException", "DesiredState is not a JSON object: %v", err)
	}
	if err := validate(t, doc); err != nil {
		return job{}, err
	}
	// As on AWS, a read-only identifier in the input is not refused, and comes back as the identifier.
	given := identifierOf(t, doc)
	if provider := s.cfg.Provider(t.Name); provider != nil {
		return job{given, s.throughProvider(provider, t, providers.Create, seed, nil, doc)}, nil
	}
	return job{given, func() (string, time.Duration, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		generator{s.cfg.Scope, t, doc, seed, s.count(t) + 1}.complete()
		key := resourceKey{t.Name, identifierOf(t, doc)}
		if key.identifier == "" {
			key.identifier = uuid(seed)
		}
		if holder := s.holder(t, key, doc); holder != "" {
			return holder, 0, failure(providers.AlreadyExists, "Resource of type '%s' with identifier '%s' already exists.", t.Name, holder)
		}
		s.documents[key] = doc
		return key.identifier, 0, nil
	}}, nil
}

// count is how many creates of a type have succeeded, which numbers versions and revisions.
func (s *Server) count(t *schema.Type) int {
	n := 0
	for _, r := range s.requests {
		if r.event.TypeName == t.Name && r.event.Operation == "CREATE" && r.event.OperationStatus == "SUCCESS" {
			n++
		}
	}
	return n
}

// holder returns the resource that already has doc's identifier or name.
func (s *Server) holder(t *schema.Type, key resourceKey, doc object) string {
	if s.documents[key] != nil {
		return key.identifier
	}
	if t.NameProperties == nil {
		return ""
	}
	for other, held := range s.documents {
		differs := func(name string) bool { return doc[name] == nil || !reflect.DeepEqual(doc[name], held[name]) }
		// A rule's name is its own only within its bus.
		if other.typeName == t.Name && !slices.ContainsFunc(t.NameProperties, differs) && textAt(doc, "EventBusName") == textAt(held, "EventBusName") {
			return other.identifier
		}
	}
	return ""
}

func (s *Server) planUpdate(ctx context.Context, t *schema.Type, in *input, seed string) (job, error) {
	if !t.Updatable {
		return job{}, refuse("UnsupportedActionException", "Resource type %s does not support UPDATE action", t.Name)
	}
	key := resourceKey{t.Name, in.Identifier}
	before, record, err := s.read(ctx, t, key)
	if err != nil {
		return job{}, err
	}
	after, err := applyPatch(t, before, in.PatchDocument)
	if err != nil {
		return job{}, err
	}
	if record != nil {
		return job{in.Identifier, s.throughProvider(s.cfg.Provider(t.Name), t, providers.Update, seed, record, after)}, nil
	}
	for _, path := range t.ReadOnly {
		if value := valueAt(before, path); value != nil {
			setAt(after, path, value)
		}
	}
	return job{in.Identifier, func() (string, time.Duration, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		// What cannot change is not lost, though it cannot be read.
		for _, path := range t.CreateOnly {
			if value := valueAt(s.documents[key], path); value != nil {
				setAt(after, path, value)
			}
		}
		s.documents[key] = after
		return "", 0, nil
	}}, nil
}

func (s *Server) planDelete(_ context.Context, t *schema.Type, in *input, seed string) (job, error) {
	key := resourceKey{t.Name, in.Identifier}
	var step func() (string, time.Duration, error)
	return job{in.Identifier, func() (string, time.Duration, error) {
		if step != nil {
			return step()
		}
		_, record, err := s.read(s.ctx, t, key)
		if err != nil {
			return "", 0, err
		}
		if record == nil {
			s.store(key, nil)
			return "", 0, nil
		}
		step = s.throughProvider(s.cfg.Provider(t.Name), t, providers.Delete, seed, record, nil)
		return step()
	}}, nil
}

func (s *Server) store(key resourceKey, doc object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.documents[key] = doc; doc == nil {
		delete(s.documents, key)
	}
}

// read returns what a read handler would, and for a resource of an SDK provider, its record too.
func (s *Server) read(ctx context.Context, t *schema.Type, key resourceKey) (object, *providers.Record, error) {
	written := s.Written(key.typeName, key.identifier)
	if provider := s.cfg.Provider(t.Name); provider != nil {
		return s.readThroughProvider(ctx, provider, t, key, written)
	}
	if written == nil {
		return nil, nil, notFound(key)
	}
	return without(written, t.WriteOnly), nil, nil
}

type description struct{ Identifier, Properties string }

func (s *Server) getResource(ctx context.Context, in *input) (any, error) {
	t, err := s.lookup(in.TypeName)
	if err != nil {
		return nil, err
	}
	key := resourceKey{t.Name, plainIdentifier(t, in.Identifier)}
	doc, _, err := s.read(ctx, t, key)
	return object{"TypeName": t.Name, "ResourceDescription": description{key.identifier, encode(doc)}}, err
}

// listResources lists what the Server has written. An SDK provider cannot list, so what it made itself is missing.
func (s *Server) listResources(ctx context.Context, in *input) (any, error) {
	t, err := s.lookup(in.TypeName)
	if err != nil {
		return nil, err
	}
	var scope object
	if in.ResourceModel != "" {
		if scope, err = parseObject(in.ResourceModel); err != nil {
			return nil, refuse("ValidationException", "ResourceModel is not a JSON object: %v", err)
		}
	}
	s.mu.Lock()
	keys := slices.Collect(maps.Keys(s.documents))
	s.mu.Unlock()
	keys = slices.DeleteFunc(keys, func(key resourceKey) bool { return key.typeName != t.Name || key.identifier < in.NextToken })
	slices.SortFunc(keys, func(a, b resourceKey) int { return strings.Compare(a.identifier, b.identifier) })
	reply := object{"TypeName": t.Name}
	if len(keys) > pageSize {
		reply["NextToken"], keys = keys[pageSize].identifier, keys[:pageSize]
	}
	found := []description{}
	for _, key := range keys {
		doc, _, err := s.read(ctx, t, key)
		if err != nil && !isNotFound(err) {
			return nil, err
		}
		outside := func(name string) bool { return !reflect.DeepEqual(scope[name], doc[name]) }
		if err == nil && !slices.ContainsFunc(slices.Collect(maps.Keys(scope)), outside) {
			found = append(found, description{key.identifier, encode(doc)})
		}
	}
	reply["ResourceDescriptions"] = found
	return reply, nil
}
