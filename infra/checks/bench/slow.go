package main

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"updraft/infra/sandbox"
	"updraft/providers"
)

const natGateway = "AWS::EC2::NatGateway"

// duration is how long an operation takes at AWS, beyond its calls.
func (s scenario) duration(typeName string, op providers.Op) time.Duration {
	switch op {
	case providers.Create:
		return s.slow[typeName].create
	case providers.Delete:
		return s.slow[typeName].delete
	}
	return 0
}

// slowGateway shows a stack's one NAT gateway as busy for a while after its create and its delete. The emulator
// is done with both at once.
func slowGateway(takes durations) sandbox.Middleware {
	var mu sync.Mutex
	var until time.Time
	var final, busy string
	return func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		response := next(c)
		if !strings.Contains(c.Operation, "NatGateway") || !response.OK() {
			return response
		}
		mu.Lock()
		defer mu.Unlock()
		switch c.Operation {
		case "CreateNatGateway":
			until, final, busy = time.Now().Add(takes.create), "available", "pending"
		case "DeleteNatGateway":
			until, final, busy = time.Now().Add(takes.delete), "deleted", "deleting"
		}
		if time.Now().Before(until) {
			response.Body = bytes.ReplaceAll(response.Body, []byte("<state>"+final+"<"), []byte("<state>"+busy+"<"))
		}
		return response
	}
}
