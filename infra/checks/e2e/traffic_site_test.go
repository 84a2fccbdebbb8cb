package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"updraft/infra/sandbox"
)

// shiftTime is how long the stand-in's deployments take.
const shiftTime = 100 * time.Minute

// shifter stands in for one alias, and for CodeDeploy as its guide describes it. No emulator shifts traffic.
type shifter struct {
	t  *testing.T
	mu sync.Mutex
	// version has the traffic that weights does not give to another.
	version     string
	weights     map[string]float64
	deployments []*shiftDeployment
	// alarmAfter, if set, is how long a deployment runs before an alarm stops it. stuck keeps CodeDeploy from rolling back.
	alarmAfter time.Duration
	stuck      bool
	// loseReply loses the answer to the next CreateDeployment, and denied refuses an operation so many times.
	loseReply bool
	denied    map[string]int
	// written lists the versions that UpdateAlias was given.
	written []string
}

type shiftDeployment struct {
	ID          string            `json:"deploymentId"`
	Status      string            `json:"status"`
	Description string            `json:"description"`
	Error       map[string]string `json:"errorInformation,omitempty"`

	group, appSpec, target string
	began                  time.Time
}

type shiftInput struct {
	FunctionVersion                                                 string
	RoutingConfig                                                   *struct{ AdditionalVersionWeights map[string]float64 }
	ApplicationName, DeploymentGroupName, Description, DeploymentID string
	IncludeOnlyStatuses                                             []string
	Revision                                                        struct{ AppSpecContent struct{ Content string } }
}

func (f *shifter) serve(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
	if c.Own || c.Service != "lambda" && c.Service != "codedeploy" {
		return next(c)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tick()
	if f.denied[c.Operation] > 0 {
		f.denied[c.Operation]--
		return c.Fail(http.StatusBadRequest, "AccessDeniedException", "refused by the test")
	}
	var in shiftInput
	if len(c.Body) > 0 {
		assert.NoError(f.t, json.Unmarshal(c.Body, &in))
	}
	switch c.Operation {
	case "CreateAlias", "UpdateAlias":
		assert.Nil(f.t, f.running(), "the alias is written under a deployment")
		if f.version, f.written = in.FunctionVersion, append(f.written, in.FunctionVersion); in.RoutingConfig != nil {
			f.weights = in.RoutingConfig.AdditionalVersionWeights
		}
		fallthrough
	case "GetAlias":
		if f.version != "" {
			return answerWith(map[string]any{"Name": "live", "FunctionVersion": f.version, "RoutingConfig": map[string]any{"AdditionalVersionWeights": f.weights}})
		}
	case "CreateDeployment":
		return f.create(c, &in)
	case "ListDeployments":
		var ids []string
		for _, d := range f.deployments {
			if in.IncludeOnlyStatuses == nil || slices.Contains(in.IncludeOnlyStatuses, d.Status) {
				ids = append(ids, d.ID)
			}
		}
		return answerWith(map[string]any{"deployments": ids})
	case "GetDeployment":
		return answerWith(map[string]any{"deploymentInfo": f.deployments[slices.IndexFunc(f.deployments, func(d *shiftDeployment) bool { return d.ID == in.DeploymentID })]})
	case "StopDeployment":
		f.stop(f.running())
		return answerWith(map[string]any{"status": "Pending"})
	}
	return c.Fail(http.StatusNotFound, "ResourceNotFoundException", "it does not exist")
}

func answerWith(output map[string]any) *sandbox.Response {
	body, _ := json.Marshal(output) // It holds only strings and numbers.
	return &sandbox.Response{Status: http.StatusOK, Header: http.Header{}, Body: body}
}

func (f *shifter) create(c *sandbox.Call, in *shiftInput) *sandbox.Response {
	if f.running() != nil {
		return c.Fail(http.StatusBadRequest, "DeploymentLimitExceededException", "the group has an active deployment")
	}
	var spec struct {
		Resources []map[string]struct {
			Properties struct{ CurrentVersion, TargetVersion string }
		}
	}
	assert.NoError(f.t, json.Unmarshal([]byte(in.Revision.AppSpecContent.Content), &spec))
	versions := spec.Resources[0]["orders"].Properties
	assert.Equal(f.t, f.version, versions.CurrentVersion)
	d := &shiftDeployment{
		ID: fmt.Sprintf("d-%d", len(f.deployments)), Status: "InProgress", Description: in.Description, began: time.Now(),
		group: in.ApplicationName + "/" + in.DeploymentGroupName, appSpec: in.Revision.AppSpecContent.Content, target: versions.TargetVersion,
	}
	f.deployments, f.weights = append(f.deployments, d), map[string]float64{d.target: 0.1}
	if f.loseReply {
		f.loseReply = false
		return nil
	}
	return answerWith(map[string]any{"deploymentId": d.ID})
}

func (f *shifter) running() *shiftDeployment {
	if last := len(f.deployments) - 1; last >= 0 && f.deployments[last].Status == "InProgress" {
		return f.deployments[last]
	}
	return nil
}

func (f *shifter) tick() {
	switch d := f.running(); {
	case d == nil:
	case f.alarmAfter > 0 && time.Since(d.began) > f.alarmAfter:
		d.Error = map[string]string{"code": "ALARM_ACTIVE", "message": "Activated alarms: Errors"}
		f.stop(d)
	case time.Since(d.began) > shiftTime:
		d.Status, f.version, f.weights = "Succeeded", d.target, nil
	}
}

func (f *shifter) stop(d *shiftDeployment) {
	if d.Status = "Stopped"; !f.stuck {
		f.weights = nil
	}
}

// change sets how the stand-in behaves from now on.
func (f *shifter) change(set func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	set()
}

// traffic says where the traffic goes, and how each deployment stands.
func (f *shifter) traffic() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tick()
	text := f.version
	for version, weight := range f.weights {
		text += fmt.Sprintf(" and %v to %s", weight, version)
	}
	for _, d := range f.deployments {
		text += ", " + d.Status
	}
	return text
}
