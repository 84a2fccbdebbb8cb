package harsh

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"

	"updraft/infra/internal/behaviour"
	"updraft/infra/sandbox/internal/wire"
)

// noteIAM starts the time for which a new role or policy is of no use, and keeps each function's role.
func (a *Account) noteIAM(c call) {
	a.mu.Lock()
	defer a.mu.Unlock()
	late := func(effect behaviour.Effect) {
		f, _ := a.table.First(effect, "lambda", "Invoke")
		takes := f.Time
		if a.changes++; a.changes%behaviour.Rarity == 0 {
			takes = cmp.Or(f.Rarely, takes)
		}
		if k := (key{effect, "iam", c.Form().Get("RoleName")}); k.name != "" && c.ends.Add(takes).After(a.lasting[k].until) {
			a.lasting[k] = condition{until: c.ends.Add(takes)}
		}
	}
	switch {
	case c.Service == "lambda" && c.Request.Method != http.MethodGet && c.operation != "Invoke":
		if role := cmp.Or(captures(roleARN, []byte(fieldsOf(c.Body).Role))...); role != "" {
			a.roles[c.subject] = role
		}
	case c.Service != "iam":
	case c.operation == "CreateRole":
		late(behaviour.LateRole)
	case c.operation == "PutRolePolicy", c.operation == "AttachRolePolicy":
		late(behaviour.LatePolicy)
	}
}

// refuseLate answers a call that needs a role or a policy which its service has not heard of yet.
func (a *Account) refuseLate(c call, next wire.Handler) *wire.Response {
	if f, needs := a.table.First(behaviour.LatePolicy, c.Service, c.operation); needs {
		a.mu.Lock()
		role := a.roles[c.subject]
		a.mu.Unlock()
		if _, late := a.holds(behaviour.LatePolicy, "iam", role, c.now); !late {
			return nil
		}
		if c.operation == "Invoke" {
			return failCustomResource(c, f.Refusal.Message, next)
		}
		return c.fail(f)
	}
	f, needs := a.table.First(behaviour.LateRole, c.Service, c.operation)
	// Nothing checks the role that a policy grants, that an object holds or that goes to a Cloud Control handler.
	if !needs || f.Service == "*" && (c.Service == "iam" || c.Service == "ssm" || c.Service == "cloudcontrolapi" || c.Key != "") {
		return nil
	}
	text := c.Body
	if c.IsQuery() {
		plain, _ := url.QueryUnescape(string(text)) // the service refuses what is malformed
		text = []byte(plain)
	}
	for _, role := range captures(roleARN, text) {
		if _, late := a.holds(behaviour.LateRole, "iam", role, c.now); late {
			return c.fail(f)
		}
	}
	return nil
}

// failCustomResource answers FAILED in place of a handler. It gives nil if the call is no custom-resource request.
func failCustomResource(c call, reason string, next wire.Handler) *wire.Response {
	var request struct{ ResponseURL, StackId, RequestId, LogicalResourceId, PhysicalResourceId string }
	if json.Unmarshal(c.Body, &request) != nil {
		return nil
	}
	target, err := url.Parse(request.ResponseURL)
	if err != nil || target.Host != c.Request.Host {
		return nil
	}
	next(wire.New(c.Request.Context(), "s3", http.MethodPut, target.RequestURI(), wire.JSON(map[string]string{
		"Status": "FAILED", "Reason": reason, "PhysicalResourceId": cmp.Or(request.PhysicalResourceId, request.RequestId),
		"StackId": request.StackId, "RequestId": request.RequestId, "LogicalResourceId": request.LogicalResourceId,
	}).Body))
	if c.Request.Header.Get("X-Amz-Invocation-Type") == "Event" {
		return wire.Empty(http.StatusAccepted)
	}
	return wire.JSON(nil)
}
