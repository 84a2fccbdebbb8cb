package embedded

import (
	"time"

	"github.com/google/uuid"

	"updraft/infra/sandbox/internal/wire"
)

// stateMachine describes a state machine as it was created and updated. kumo has no update, so an execution
// still runs the first definition.
func (a *Account) stateMachine(c *wire.Call) *wire.Response {
	in := decode(c.Body)
	machine := "machine " + in.text("stateMachineArn")
	settings := []string{"definition", "roleArn", "loggingConfiguration", "tracingConfiguration", "encryptionConfiguration"}
	if c.Operation == "UpdateStateMachine" {
		described := a.forward(wire.NewJSON(c.Request.Context(), "states", "AWSStepFunctions.DescribeStateMachine", object{"stateMachineArn": in["stateMachineArn"]}))
		if !described.OK() {
			return described
		}
		revision := uuid.NewString()
		a.keepFields(machine, in, settings...)
		a.keepField(machine, "revisionId", revision)
		return wire.JSON(object{"updateDate": encode(time.Now().Unix()), "revisionId": encode(revision)})
	}
	r := a.forward(c)
	switch {
	case !r.OK():
	case c.Operation == "CreateStateMachine":
		a.keepFields("machine "+decode(r.Body).text("stateMachineArn"), in, settings...)
	case c.Operation == "DeleteStateMachine":
		delete(a.kept, machine)
	case c.Operation == "DescribeStateMachine":
		r.Body = encode(a.overlay(machine, r.Body))
	}
	return r
}
