package states

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
)

var startExecution = regexp.MustCompile(`^arn:aws[a-z-]*:states:::states:startExecution\.sync:2$`)

// ChildFault is what goes wrong between an execution and a child that it starts. The zero value is nothing.
type ChildFault struct {
	// Before is the name of an error that the task fails with in place of starting the child. After is one that it
	// fails with once it has, and leaves the child running.
	Before, After string
	// Survives keeps the child running when its parent closes. AWS stops it only as a best effort.
	Survives bool
}

func checkChildParameters(parameters map[string]any) error {
	if !slices.Equal(slices.Sorted(maps.Keys(parameters)), []string{"Input", "Name", "StateMachineArn"}) {
		return errors.New("the Parameters of startExecution must be StateMachineArn, Name and Input")
	}
	return nil
}

// child starts an execution of the same machine, and waits for its end. Half of Timing.Child passes on each side.
func (b *branch) child(s *state, parameters fields) (any, *failure) {
	name, _ := parameters["Name"].(string)
	if parameters["StateMachineArn"] != b.m.cfg.ARN {
		return nil, &failure{name: "StepFunctions.StateMachineDoesNotExistException", cause: "State Machine Does Not Exist"}
	}
	var fault ChildFault
	if b.m.cfg.ChildFault != nil {
		fault = b.m.cfg.ChildFault(name)
	}
	if f := b.sleep(b.m.cfg.Timing.Child / 2); f != nil {
		return nil, f
	}
	if fault.Before != "" {
		return nil, &failure{name: fault.Before}
	}
	x, err := b.m.Start(name, newDocument(parameters["Input"]).text)
	if refusal, ok := errors.AsType[*APIError](err); ok {
		return nil, &failure{name: "StepFunctions." + refusal.Code + "Exception", cause: refusal.Message}
	}
	if fault.After != "" {
		return nil, &failure{name: fault.After}
	}
	started := newDocument(fields{"ExecutionArn": x.ARN, "StartDate": x.Started.UnixMilli()})
	if b.emit(Event{Type: "TaskSubmitted", Name: s.name, Data: started.text, Child: true}) == nil {
		x, err = b.m.Wait(b.ctx, name)
	}
	if err != nil || b.ctx.Err() != nil {
		if !fault.Survives && b.m.ctx.Err() == nil {
			_, _ = b.m.Stop(name, "", "The Task state in AWS Step Functions execution ["+b.x.ARN+"] which was managing this resource was aborted") // it exists
		}
		return nil, abandoned()
	}
	if f := b.sleep(b.m.cfg.Timing.Child / 2); f != nil {
		return nil, f
	}
	result := fields{"ExecutionArn": x.ARN, "Name": x.Name, "StateMachineArn": x.StateMachineARN, "Status": x.Status, "Input": parameters["Input"]}
	if x.Status != Succeeded {
		putText(result, "Error", x.Error)
		putText(result, "Cause", x.Cause)
		return nil, &failure{name: errTaskFailed, cause: truncate(newDocument(result).text, maxCause)}
	}
	output, _ := parseDocument(cmp.Or(x.Output, "{}")) // the interpreter wrote it
	result["Output"] = output.value
	return result, nil
}
