// Package audit forwards to [updraft/infra/checks/audit], for programs that import it by this path.
package audit

import (
	"updraft/infra/checks/audit"
	"updraft/infra/sandbox"
)

// The access keys that hold the managed policies of these names.
const (
	Deployer = audit.Deployer
	Reader   = audit.Reader
)

type (
	// Audit is [audit.Audit].
	Audit = audit.Audit
	// Grant is [audit.Grant].
	Grant = audit.Grant
	// Usage is [audit.Usage].
	Usage = audit.Usage
)

// Watch calls [audit.Watch].
func Watch(box *sandbox.Sandbox) *Audit { return audit.Watch(box) }

// Expires calls [audit.Expires].
func Expires(bucket, key string, current bool) bool { return audit.Expires(bucket, key, current) }
