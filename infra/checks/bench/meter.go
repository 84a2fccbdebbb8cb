package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"updraft/infra/sandbox"
	"updraft/statemachine"
)

// List prices in us-east-1, in dollars, with no free tier. The functions run on arm64.
const (
	perTransition = 0.025 / 1e3
	perInvocation = 0.20 / 1e6
	perGBSecond   = 0.0000133334
	perS3Write    = 0.005 / 1e3 // and per list
	perS3Read     = 0.0004 / 1e3
	perEvent      = 1.00 / 1e6
)

// usage is what one run caused.
type usage struct {
	// calls are those to the account, by service, and own those to the deployer's own parts, such as its state.
	calls, own map[string]int
	// unserved are the calls that the sandbox lacks or failed on, by operation. They would make a comparison unfair.
	unserved map[string]int
	// refused are the changes to the account that failed, by operation and status. throttled counts those refused for their rate.
	refused                            map[string]int
	throttled, transitions, coldStarts int
	// dollars is the cost of running the deployer, without the resources that it makes.
	dollars float64
}

// meter counts from its start until it is removed. It stands before answerPeer, so that those calls count too.
type meter struct {
	box    *sandbox.Sandbox
	before sandbox.Counts
	remove func()

	mu sync.Mutex
	usage
}

func startMeter(box *sandbox.Sandbox, trace io.Writer, title string) *meter {
	m := &meter{box: box, before: box.Counts(), usage: usage{calls: map[string]int{}, own: map[string]int{}, unserved: map[string]int{}, refused: map[string]int{}}}
	began := time.Now()
	if trace != nil {
		fmt.Fprintln(trace, "#", title)
	}
	m.remove = box.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		response := answerPeer(c, next)
		m.count(c, response)
		if trace != nil {
			what := cmp.Or(c.Key, c.Request.URL.Query().Get("prefix"))
			fmt.Fprintf(trace, "%8.3f %-8s %d %s %s %s\n", time.Since(began).Seconds(), c.Caller, response.Status, c.Service, c.Operation, what)
		}
		return response
	})
	return m
}

func (m *meter) count(c *sandbox.Call, response *sandbox.Response) {
	m.mu.Lock()
	defer m.mu.Unlock()
	says := func(code string) bool { return bytes.Contains(response.Body, []byte(code)) }
	if !response.OK() && (response.Status >= http.StatusInternalServerError && !says("RequestLimitExceeded") || says("SandboxUnsupported")) {
		m.unserved[c.Service+" "+c.Operation]++
	}
	if !c.Own && !strings.HasPrefix(c.Bucket, peerBucketPrefix) {
		if m.calls[c.Service]++; !response.OK() && !sandbox.IsRead(c.Operation) {
			operation, _, _ := strings.Cut(c.Operation, " ") // a path would tell each resource apart
			m.refused[fmt.Sprint(c.Service, " ", operation, " (", response.Status, ")")]++
		}
		return
	}
	m.own[c.Service]++
	switch {
	case c.Service == "events":
		m.dollars += perEvent
	case c.Service != "s3" || c.Request.Method == http.MethodDelete:
	case c.Request.Method == http.MethodPut || strings.HasPrefix(c.Operation, "List"):
		m.dollars += perS3Write
	default:
		m.dollars += perS3Read
	}
}

func (m *meter) read() usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.box.Counts()
	u := usage{calls: maps.Clone(m.calls), own: maps.Clone(m.own), unserved: maps.Clone(m.unserved), transitions: now.Transitions - m.before.Transitions}
	u.refused = maps.Clone(m.refused)
	for kind, count := range now.Throttled {
		if !kind.Own {
			u.throttled += count - m.before.Throttled[kind]
		}
	}
	u.dollars = m.dollars + float64(u.transitions)*perTransition
	for name, megabytes := range map[string]float64{
		sandbox.Trigger: statemachine.TriggerMemory, sandbox.Plan: statemachine.PlanMemory, sandbox.Resource: statemachine.ResourceMemory,
		sandbox.Advance: statemachine.AdvanceMemory, sandbox.Sweep: statemachine.SweepMemory,
	} {
		is, was := now.Functions[name], m.before.Functions[name]
		u.coldStarts += is.ColdStarts - was.ColdStarts
		u.dollars += float64(is.Calls-was.Calls)*perInvocation + (is.Busy-was.Busy).Seconds()*megabytes/1024*perGBSecond
	}
	return u
}
