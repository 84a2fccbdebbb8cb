package conformance

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/botocore"
	"updraft/providers/internal/kit"
)

// Driver calls one provider as the engine does. The suite is built on it, and so are tests of what is
// particular to a type. On an emulator, time is virtual.
type Driver struct {
	Provider providers.Provider
	t        *testing.T
	typeName string
	account  Account
	wire     *wire
}

// Drive returns a driver for the named one of the entries.
func (a Account) Drive(t *testing.T, entries []kit.Entry, typeName string) *Driver {
	t.Helper()
	for _, entry := range entries {
		if entry.Name == typeName {
			w := &wire{}
			return &Driver{Provider: entry.Provider(w.attach(botocore.Watch(t, a.Config))), t: t, typeName: typeName, account: a, wire: w}
		}
	}
	require.FailNow(t, "no provider for "+typeName, "add its package's types to Suite.Using")
	return nil
}

// Unique returns a fresh lower-case word of 12 characters.
func Unique() string { return "u" + randomHex()[:11] }

func randomHex() string {
	var data [16]byte
	_, _ = rand.Read(data[:]) // It never fails.
	return hex.EncodeToString(data[:])
}

// Properties parses a JSON object.
func Properties(t *testing.T, text string) providers.Properties {
	t.Helper()
	properties, ok := kit.Document(text).Value().(map[string]any)
	require.True(t, ok, "not a JSON object: %s", text)
	return properties
}

// Calls returns the names of the operations that were called since the last time.
func (d *Driver) Calls() []string {
	var names []string
	for _, call := range d.wire.take() {
		names = append(names, call.operation)
	}
	return names
}

// Request returns a new attempt's request.
func (d *Driver) Request(op providers.Op, desired providers.Properties, prior *providers.Record) *providers.Request {
	now := time.Now()
	return &providers.Request{
		Op: op, Scope: d.account.Scope, Type: d.typeName, Stack: "UpdraftTest", LogicalID: "Subject",
		Desired: desired, Prior: prior, Token: randomHex(), Owner: randomHex(), Started: now, Now: now,
	}
}

// context outlives the test's own, for the cleanups.
func (d *Driver) context() context.Context { return context.WithoutCancel(d.t.Context()) }

func (d *Driver) sleep(req *providers.Request, pause time.Duration) {
	if d.account.real && !d.wire.replaying {
		time.Sleep(pause)
	}
	req.Now = req.Now.Add(pause)
}

// Do prepares a request and carries it out.
func (d *Driver) Do(req *providers.Request) (providers.Result, error) {
	prepared, err := d.Provider.Prepare(d.context(), req)
	if err != nil {
		return providers.Result{}, err
	}
	req.Memo = prepared.Memo
	return d.finish(req)
}

// finish calls until the result is no longer pending, and retries what the engine would.
func (d *Driver) finish(req *providers.Request) (providers.Result, error) {
	call := map[providers.Op]func(context.Context, *providers.Request) (providers.Result, error){
		providers.Create: d.Provider.Create, providers.Update: d.Provider.Update, providers.Delete: d.Provider.Delete,
	}[req.Op]
	polls, retries := 60, 2
	if d.account.real {
		polls, retries = 1000, 60
	}
	for range polls {
		result, err := call(d.context(), req)
		switch class := providers.ClassOf(err); {
		case (class == providers.Transient || class == providers.Throttled) && retries > 0:
			retries--
			d.sleep(req, 3*time.Second)
		case err != nil || !result.Pending:
			return result, err
		default:
			req.Memo = result.Memo
			d.sleep(req, result.RetryAfter)
		}
	}
	return providers.Result{}, errors.New("the operation stays pending")
}

// Settle settles a request to the end, and leaves it as it was.
func (d *Driver) Settle(req providers.Request) providers.Settlement {
	d.t.Helper()
	for range 200 {
		settlement, err := d.Provider.Settle(d.context(), &req)
		require.NoError(d.t, err)
		if !settlement.Pending {
			return settlement
		}
		req.Memo = settlement.Memo
		d.sleep(&req, max(settlement.RetryAfter, 20*time.Second))
	}
	require.FailNow(d.t, "Settle stays pending")
	return providers.Settlement{}
}

// Record returns what state would hold after a create.
func (d *Driver) Record(req *providers.Request, identity providers.Identity) *providers.Record {
	return &providers.Record{
		Type: d.typeName, PhysicalID: identity.PhysicalID, Ref: identity.Ref, Properties: req.Desired,
		Attributes: identity.Attributes, Region: req.Scope.Region, Account: req.Scope.Account, Owner: cmp.Or(identity.Owner, req.Owner),
		Digests: identity.Digests,
	}
}

// track returns the record of a create, and has the resource deleted when the test ends.
func (d *Driver) track(req *providers.Request, identity providers.Identity) *providers.Record {
	record := d.Record(req, identity)
	d.t.Cleanup(func() {
		if record.PhysicalID == "" {
			return
		}
		if _, err := d.Do(d.Request(providers.Delete, nil, record)); err != nil && d.account.real {
			d.t.Errorf("%s is left in the account: %v", record.PhysicalID, err)
		}
	})
	return record
}

// Create makes a resource that lasts as long as the test.
func (d *Driver) Create(desired providers.Properties) *providers.Record {
	d.t.Helper()
	req := d.Request(providers.Create, desired, nil)
	result, err := d.Do(req)
	record := d.track(req, result.Identity)
	require.NoError(d.t, err)
	return record
}

// Update changes a resource and its record.
func (d *Driver) Update(record *providers.Record, desired providers.Properties) {
	d.t.Helper()
	d.Apply(d.Request(providers.Update, desired, record))
}

// Apply carries out an update, and brings its record up to date.
func (d *Driver) Apply(req *providers.Request) providers.Result {
	d.t.Helper()
	result, err := d.Do(req)
	require.NoError(d.t, err)
	record := req.Prior
	record.PhysicalID, record.Ref, record.Attributes = result.PhysicalID, result.Ref, result.Attributes
	record.Properties, record.Dirty, record.Attempted = req.Desired, false, nil
	record.Digests, record.Kept = result.Digests, result.Kept
	return result
}

// Read reads a resource.
func (d *Driver) Read(record *providers.Record, siblings ...providers.Record) (providers.Observation, error) {
	req := d.Request("", nil, record)
	req.Siblings = siblings
	return d.Provider.Read(d.context(), req)
}

// diverges plays a recording back to a request, and tells whether the provider sent anything else.
func (d *Driver) diverges(req providers.Request, recording []*exchange) (bool, error) {
	w := d.wire
	w.replaying, w.diverged, w.script = true, false, append([]*exchange(nil), recording...)
	defer func() { w.replaying = false }()
	req.Memo, req.Now = nil, req.Started
	_, err := d.Do(&req)
	if w.diverged {
		return true, nil
	}
	for _, call := range w.script {
		if err == nil && call.changes() {
			return true, nil
		}
	}
	return false, err
}
