package kit

import (
	"errors"
	"slices"

	"updraft/providers/compare"
)

// ResourcePolicy declares a type that writes one policy onto each of a list of other resources, its targets.
// It has no identity in AWS: its id is a generated name, and it claims its targets.
type ResourcePolicy[C, P any] struct {
	// Targets is the property that lists them. The policy is PolicyDocument.
	Targets string
	// Fields points into the properties.
	Fields func(*P) (policy *Document, targets *[]string)
	// Get returns "" for a target that has no policy, and Put removes the policy if it is given "".
	Get func(c *Call[C, P], target string) (Document, error)
	Put func(c *Call[C, P], target string, policy Document) error
}

// Type returns the declaration.
func (r ResourcePolicy[C, P]) Type() Type[C, P] {
	return Type[C, P]{
		Facts: Facts{Creation: Repeats, Name: &Name{Max: 128}},
		Validate: func(p *P) error {
			if _, targets := r.Fields(p); len(*targets) == 0 || slices.Contains(*targets, "") {
				return errors.New(r.Targets + " must have at least one item, and none that is empty")
			}
			return nil
		},
		ID: func(c *Call[C, P]) string { return c.Name },
		Describe: func(c *Call[C, P]) {
			c.Attr("Id", c.ID)
			c.Claims = Keys(r.policies(c.Props))
		},
		// The first write makes it exist, so that a failure of a later one leaves a record to roll back.
		Create: func(c *Call[C, P]) error {
			policy, targets := r.Fields(c.Props)
			return r.Put(c, slices.Min(*targets), *policy)
		},
		Settings: []Setting[C, P]{{On: []string{"PolicyDocument", r.Targets}, Put: r.write}},
		Read:     r.read,
		Delete: func(c *Call[C, P]) error {
			_, targets := Diff(&Call[C, P]{Operation: c.Operation, Props: new(P), Priors: c.Priors}, r.policies)
			return r.clear(c, targets, c.Dirty())
		},
	}
}

func (r ResourcePolicy[C, P]) policies(p *P) map[string]Document {
	policy, targets := r.Fields(p)
	policies := make(map[string]Document, len(*targets))
	for _, target := range *targets {
		policies[target] = *policy
	}
	return policies
}

func (r ResourcePolicy[C, P]) write(c *Call[C, P]) error {
	put, remove := Diff(c, r.policies)
	targets := Keys(put)
	if c.Creating() && !c.Request.Resumed {
		targets = targets[1:]
	}
	for _, target := range targets {
		if err := r.Put(c, target, put[target]); err != nil {
			return err
		}
	}
	// The same deploy may have given a target that left the list to another policy.
	return r.clear(c, remove, true)
}

// clear removes the policy of the targets that no other record holds. If wary, it leaves one that we never wrote.
func (r ResourcePolicy[C, P]) clear(c *Call[C, P], targets []string, wary bool) error {
	for _, target := range slices.DeleteFunc(targets, c.Held) {
		var live Document
		var err error
		if wary {
			live, err = r.Get(c, target)
		}
		ours := live == "" || slices.ContainsFunc(c.Priors, func(prior *P) bool {
			return compare.Policies(r.policies(prior)[target].Value(), live.Value())
		})
		if err == nil && ours {
			err = r.Put(c, target, "")
		} else if err == nil {
			c.Warn("%s has a policy that this resource did not write, and keeps it.", target)
		}
		if err != nil && !IsNotFound(err) {
			return err
		}
	}
	return nil
}

// read lists the targets that have a policy. Where their policies differ, it gives one that has drifted.
func (r ResourcePolicy[C, P]) read(c *Call[C, P]) (*P, error) {
	declared, targets := r.Fields(c.Props)
	p := new(P)
	policy, found := r.Fields(p)
	for _, target := range *targets {
		live, err := r.Get(c, target)
		if err != nil && !IsNotFound(err) {
			return nil, err
		}
		if live == "" {
			continue
		}
		*found = append(*found, target)
		if *policy == "" || !compare.Policies(declared.Value(), live.Value()) {
			*policy = live
		}
	}
	if len(*found) == 0 {
		return nil, NotFound()
	}
	return p, nil
}
