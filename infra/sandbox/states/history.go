package states

import (
	"encoding/json"
	"strings"
	"time"
)

// Event is one entry of an execution's history. Fields that its type lacks are empty.
type Event struct {
	ID, PreviousID int
	Type           string
	Time           time.Time
	// Name is the state's.
	Name string
	// Data is the input, parameters or output.
	Data         string
	Error, Cause string
	// Number is an iteration's index, a Map's length, a task's timeout or the count of redrives.
	Number int
	// Child is set on the events of a task that runs a child execution.
	Child bool
}

func epoch(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

// fields is a JSON object of the API.
type fields = map[string]any

// wire gives the event as GetExecutionHistory does.
func (e Event) wire(m *Machine, withData bool) fields {
	out := fields{"id": e.ID, "previousEventId": e.PreviousID, "type": e.Type, "timestamp": epoch(e.Time)}
	details := fields{}
	data := func(name string) {
		if withData {
			details[name], details[name+"Details"] = e.Data, fields{"truncated": false}
		}
	}
	key := strings.ToLower(e.Type[:1]) + e.Type[1:]
	switch {
	case strings.HasSuffix(e.Type, "StateEntered"):
		key, details["name"] = "stateEntered", e.Name
		data("input")
	case strings.HasSuffix(e.Type, "StateExited"):
		key, details["name"] = "stateExited", e.Name
		data("output")
	case strings.HasPrefix(e.Type, "MapIteration"):
		details["name"], details["index"] = e.Name, e.Number
	case e.Type == "MapStateStarted":
		details["length"] = e.Number
	case strings.Contains(e.Type, "State"):
		return out
	case e.Child:
		details["resourceType"], details["resource"] = "states", "startExecution.sync:2"
	case strings.HasPrefix(e.Type, "Task"):
		details["resourceType"], details["resource"] = "lambda", "invoke"
	}
	switch e.Type {
	case "ExecutionStarted":
		details["roleArn"] = m.roleARN()
		data("input")
	case "ExecutionSucceeded", "TaskSubmitted", "TaskSucceeded":
		data("output")
	case "ExecutionRedriven":
		details["redriveCount"] = e.Number
	case "TaskScheduled":
		details["region"], details["parameters"] = m.region, e.Data
		if e.Number > 0 {
			details["timeoutInSeconds"] = e.Number
		}
	}
	putText(details, "error", e.Error)
	putText(details, "cause", e.Cause)
	out[key+"EventDetails"] = details
	return out
}

func putText(f fields, name, text string) {
	if text != "" {
		f[name] = text
	}
}

// EventDetail is the detail of the EventBridge event "Step Functions Execution Status Change".
func (x Execution) EventDetail() json.RawMessage {
	const maxData = 248 << 10
	orNull := func(s string) *string {
		if s == "" || len(s) > maxData {
			return nil
		}
		return &s
	}
	detail := fields{
		"executionArn": x.ARN, "stateMachineArn": x.StateMachineARN, "name": x.Name, "status": x.Status,
		"startDate": x.Started.UnixMilli(), "stopDate": nil, "redriveCount": x.RedriveCount,
		"input": orNull(x.Input), "inputDetails": fields{"included": len(x.Input) <= maxData},
		"output": orNull(x.Output), "error": orNull(x.Error), "cause": orNull(x.Cause),
	}
	if x.Status != Running {
		detail["stopDate"] = x.Stopped.UnixMilli()
	}
	return json.RawMessage(newDocument(detail).text)
}
