package audit

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"updraft/infra/internal/stacktest"
	"updraft/infra/sandbox"
)

// Grant is one action that a role may take on one pattern of resources.
type Grant struct{ Holder, Action, Resource string }

// Usage gathers the grants that many audits saw used. The zero value is ready.
type Usage struct {
	mu   sync.Mutex
	used map[Grant]bool
}

// Add takes in an audit whose sandbox has closed.
func (u *Usage) Add(a *Audit) {
	u.mu.Lock()
	defer u.mu.Unlock()
	a.mu.Lock()
	defer a.mu.Unlock()
	if u.used == nil {
		u.used = map[Grant]bool{}
	}
	maps.Copy(u.used, a.used)
}

// Unused names each grant of a function that no call needed and that has no reason, or is nil.
func (u *Usage) Unused() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	policies := stacktest.Policies()
	var unused []error
	for _, function := range []string{sandbox.Trigger, sandbox.Plan, sandbox.Resource, sandbox.Advance, sandbox.Sweep} {
		for _, held := range policies[logicalID(function)] {
			if g := (Grant{function, held.Action, held.Resource}); !held.Deny && !u.used[g] && u.reason(g) == "" {
				unused = append(unused, fmt.Errorf("%s never needed %s on %s. Test the path that does, or remove the grant from infra/grants.go and %s",
					function, g.Action, g.Resource, regenerate))
			}
		}
	}
	return errors.Join(unused...)
}

// reason says why a grant is held although no call shows it, or is "".
func (u *Usage) reason(g Grant) string {
	switch {
	case strings.HasPrefix(g.Action, "logs:"):
		return "Lambda writes the function's log with its role"
	case strings.HasPrefix(g.Action, "kms:"):
		return "S3 uses the buckets' key, if one is set, with the caller's rights"
	case g.Action == "sqs:SendMessage" && strings.HasSuffix(g.Resource, "-dead-letters"):
		return "Lambda sends an event that failed to the dead-letter queue with the function's role"
	case g.Holder == sandbox.Plan && u.used[Grant{sandbox.Advance, g.Action, g.Resource}]:
		return "plan goes on with advance's work after a hand-over, so it may make any call that advance makes"
	}
	return ""
}
