package states

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// request has the parameters of every operation served. Any other is refused.
type request struct {
	StateMachineARN, ExecutionARN string
	Name, Input                   *string
	Error, Cause                  string
	TraceHeader, ClientToken      string
	IncludedData                  string
	StatusFilter, NextToken       string
	MaxResults                    int
	ReverseOrder                  bool
	IncludeExecutionData          *bool
}

// ServeHTTP serves the Step Functions API.
func (m *Machine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var in request
	var out fields
	dec := json.NewDecoder(r.Body)
	dec.DisallowUnknownFields()
	err := dec.Decode(&in)
	if err == nil {
		out, err = m.serve(strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AWSStepFunctions."), &in)
	}
	w.Header().Set("Content-Type", "application/x-amz-json-1.0")
	if err != nil {
		refusal := &APIError{"ValidationException", "The simulated Step Functions cannot read the request: " + err.Error()}
		errors.As(err, &refusal)
		out = fields{"__type": refusal.Code, "message": refusal.Message}
		w.WriteHeader(http.StatusBadRequest)
	}
	_ = json.NewEncoder(w).Encode(out) // the client has gone
}

func (m *Machine) serve(operation string, in *request) (fields, error) {
	switch operation {
	case "ListStateMachines":
		return fields{"stateMachines": []fields{m.summary()}}, nil
	case "StartExecution", "ListExecutions", "DescribeStateMachine":
		if !strings.Contains(in.StateMachineARN, ":stateMachine:") {
			return nil, &APIError{"InvalidArn", "Invalid Arn: '" + in.StateMachineARN + "'"}
		}
		if in.StateMachineARN != m.cfg.ARN {
			return nil, &APIError{"StateMachineDoesNotExist", "State Machine Does Not Exist: '" + in.StateMachineARN + "'"}
		}
		return m.serveMachine(operation, in)
	case "DescribeExecution", "StopExecution", "RedriveExecution", "GetExecutionHistory":
		if !strings.Contains(in.ExecutionARN, ":execution:") {
			return nil, &APIError{"InvalidArn", "Invalid Arn: '" + in.ExecutionARN + "'"}
		}
		name, ok := strings.CutPrefix(in.ExecutionARN, m.executionARN(""))
		if !ok {
			return nil, &APIError{"ExecutionDoesNotExist", "Execution Does Not Exist: '" + in.ExecutionARN + "'"}
		}
		return m.serveExecution(operation, name, in)
	}
	return nil, &APIError{"UnknownOperationException", "The simulated Step Functions does not serve " + operation}
}

func (m *Machine) summary() fields {
	return fields{"stateMachineArn": m.cfg.ARN, "name": m.name, "type": "STANDARD", "creationDate": epoch(m.created)}
}

func (m *Machine) serveMachine(operation string, in *request) (fields, error) {
	switch operation {
	case "StartExecution":
		x, err := m.Start(valueOr(in.Name, rand.Text()), valueOr(in.Input, "{}"))
		return fields{"executionArn": x.ARN, "startDate": epoch(x.Started)}, err
	case "DescribeStateMachine":
		out := m.summary()
		out["definition"], out["roleArn"], out["status"] = m.cfg.Definition.text, m.roleARN(), "ACTIVE"
		return out, nil
	}
	all := m.Executions()
	return page("executions", len(all), true, in, func(i int) fields {
		if in.StatusFilter != "" && all[i].Status != in.StatusFilter {
			return nil
		}
		return all[i].summary()
	})
}

func (m *Machine) serveExecution(operation, name string, in *request) (fields, error) {
	switch operation {
	case "StopExecution":
		x, err := m.Stop(name, in.Error, in.Cause)
		return fields{"stopDate": epoch(x.Stopped)}, err
	case "RedriveExecution":
		x, err := m.Redrive(name)
		return fields{"redriveDate": epoch(x.Redriven)}, err
	case "GetExecutionHistory":
		events, err := m.History(name)
		if err != nil {
			return nil, err
		}
		return page("events", len(events), in.ReverseOrder, in, func(i int) fields {
			return events[i].wire(m, valueOr(in.IncludeExecutionData, true))
		})
	}
	var why string
	x, err := m.with(name, func(x *execution) error { why = x.whyNotRedrivable(); return nil })
	out := x.summary()
	out["redriveStatus"] = "REDRIVABLE"
	if why != "" {
		out["redriveStatus"], out["redriveStatusReason"] = "NOT_REDRIVABLE", why
	}
	if in.IncludedData != "METADATA_ONLY" {
		putText(out, "input", x.Input)
		putText(out, "output", x.Output)
	}
	putText(out, "error", x.Error)
	putText(out, "cause", x.Cause)
	return out, err
}

func (x Execution) summary() fields {
	out := fields{"executionArn": x.ARN, "stateMachineArn": x.StateMachineARN, "name": x.Name, "status": x.Status,
		"startDate": epoch(x.Started), "redriveCount": x.RedriveCount}
	if x.Status != Running {
		out["stopDate"] = epoch(x.Stopped)
	}
	if x.RedriveCount > 0 {
		out["redriveDate"] = epoch(x.Redriven)
	}
	return out
}

// page lists the items that are not nil. Its token is a position, so it holds while the list grows.
func page(key string, n int, reverse bool, in *request, item func(int) fields) (fields, error) {
	if in.MaxResults < 0 || in.MaxResults > 1000 {
		return nil, &APIError{"ValidationException", "Value at 'maxResults' must be between 0 and 1000"}
	}
	i, step := 0, 1
	if reverse {
		i, step = n-1, -1
	}
	if in.NextToken != "" {
		position, ok := strings.CutPrefix(in.NextToken, key+"@")
		var err error
		if i, err = strconv.Atoi(position); !ok || err != nil || i < 0 || i >= n {
			return nil, &APIError{"InvalidToken", "Invalid Token: '" + in.NextToken + "'"}
		}
	}
	items, out := []fields{}, fields{}
	for ; i >= 0 && i < n; i += step {
		if len(items) == cmp.Or(in.MaxResults, 100) {
			out["nextToken"] = key + "@" + strconv.Itoa(i)
			break
		}
		if f := item(i); f != nil {
			items = append(items, f)
		}
	}
	out[key] = slices.Clip(items)
	return out, nil
}
