package simulation

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fake "updraft/engine/assembly/assemblytest"
	"updraft/events"
	"updraft/infra/sandbox"
	"updraft/statemachine"
)

// deployWith uploads a deployment file that has these keys beside its template.
func (w *world) deployWith(stack string, g graph, keys object, options ...string) string {
	return w.upload("deploy/"+stack+".json", fileOf(stack, g, keys), append(options, "force-stateful-recreation=true")...)
}

func fileOf(stack string, g graph, keys object) []byte {
	file := object{"template": json.RawMessage(g.template(stack))}
	for key, v := range keys {
		file[key] = v
	}
	body, _ := json.Marshal(file) // it is plain data
	return body
}

// refused waits for a refusal whose first cause has the code.
func (w *world) refused(key, code string) *events.Report {
	w.t.Helper()
	report := w.expect(key, events.Refused)
	require.Equal(w.t, code, report.Errors[0].Code, report.Text())
	return report
}

// asks waits for a run that needs approval, and returns its hash.
func (w *world) asks(key string) string {
	w.t.Helper()
	report := w.refused(key, events.CodeApprovalRequired)
	require.Contains(w.t, report.Errors[0].Message, "--expect-plan "+report.PlanHash)
	return report.PlanHash
}

func (w *world) approve(stack, hash string) string {
	return w.upload("approve/"+stack, nil, "expect-plan="+hash)
}

// gated deploys the stack Shop with a level of approval.
func (w *world) gated(level events.Approval, g graph) {
	w.t.Helper()
	w.expect(w.deploy("Shop", g), events.Succeeded)
	key := w.deployWith("Shop", g, object{"approval": level})
	if level == events.ApproveAlways {
		key = w.approve("Shop", w.asks(key))
	}
	w.expect(key, events.Succeeded)
	require.Equal(w.t, level, w.state("Shop").Gates.Approval)
}

func gatewayAndQueue(note string) graph {
	return graph{nodes: []node{{name: "Gateway", kind: noToken, note: note}, {name: "Fixed", kind: fixedName, note: "a", needs: []string{"Gateway"}}}}
}

func hasCode(problems []events.Problem, code string) bool {
	return slices.ContainsFunc(problems, func(p events.Problem) bool { return p.Code == code })
}

func TestADeployWaitsForItsApproval(t *testing.T) {
	t.Parallel()
	simulate(t, setup{seed: 1}, func(w *world) {
		t := w.t
		w.gated(events.ApproveAlways, gatewayAndQueue("a"))
		serial := w.state("Shop").Serial
		diff := w.expect(w.upload("diff/Shop.json", gatewayAndQueue("b").template("Shop"), "force-stateful-recreation=true"), events.Succeeded)
		assert.True(t, hasCode(diff.Warnings, events.CodeApprovalRequired))

		asked := w.deploy("Shop", gatewayAndQueue("b"), "expect-plan="+diff.PlanHash)
		hash := w.asks(asked)
		w.rest()
		assert.Equal(t, diff.PlanHash, hash)
		assert.Equal(t, serial, w.state("Shop").Serial, "it took no lock")
		assert.Contains(t, fmt.Sprint(w.box.Messages()), "updraft approve Shop --expect-plan "+hash)
		w.matches("Shop", gatewayAndQueue("a"))

		w.refused(w.upload("approve/Shop", nil), events.CodeInvalidOption)
		w.refused(w.approve("Shop", "../../stacks/Shop/state.json"), events.CodeNothingToApprove)
		w.refused(w.approve("Other", hash), events.CodeNothingToApprove)
		done := w.expect(w.approve("Shop", hash), events.Succeeded)
		w.rest()
		w.matches("Shop", gatewayAndQueue("b"))
		assert.Equal(t, events.Approved{Run: w.report(asked).Run, Action: events.Deploy, Upload: w.report(asked).Upload, PlanHash: hash}, *done.Approved)
		assert.Equal(t, done.Run, w.report("reports/Shop/approve.json").Run)
		assert.Equal(t, "approve/Shop", done.Upload.Key)
		w.refused(w.approve("Shop", hash), events.CodePlanChanged)
	})
}

func TestAnApprovalThatCrossesANewerUploadNeverDeploysIt(t *testing.T) {
	t.Parallel()
	for seed, gap := range []time.Duration{-3 * time.Second, -200 * time.Millisecond, 0, 200 * time.Millisecond, time.Second, 3 * time.Second} {
		simulate(t, setup{seed: uint64(seed)}, func(w *world) {
			w.gated(events.ApproveAlways, gatewayAndQueue("a"))
			hash := w.asks(w.deploy("Shop", gatewayAndQueue("reviewed")))
			var approval, newer string
			if gap < 0 {
				newer = w.deploy("Shop", gatewayAndQueue("unseen"))
				time.Sleep(-gap)
				approval = w.approve("Shop", hash)
			} else {
				approval = w.approve("Shop", hash)
				time.Sleep(gap)
				newer = w.deploy("Shop", gatewayAndQueue("unseen"))
			}
			w.rest()
			w.expect(approval, events.Succeeded)
			assert.Contains(w.t, []events.Status{events.Refused, events.Superseded}, w.report(newer).Status)
			w.matches("Shop", gatewayAndQueue("reviewed"))
		})
	}
}

func TestAnApprovalCoversTheOptionsAndThePinnedTemplate(t *testing.T) {
	t.Parallel()
	simulate(t, setup{seed: 1}, func(w *world) {
		w.gated(events.ApproveAlways, gatewayAndQueue("a"))
		put := func(g graph) {
			_, err := w.user.Upload(w.t.Context(), "templates/shop.json", g.template("Shop"))
			require.NoError(w.t, err)
		}
		put(gatewayAndQueue("reviewed"))
		file := []byte("template-file-path: templates/shop.json")
		hash := w.asks(w.upload("deploy/Shop.yaml", file))
		other := w.upload("deploy/Shop.yaml", file, "skip-final-snapshot=true")
		assert.NotEqual(w.t, hash, w.asks(other))
		assert.Contains(w.t, w.report(other).Errors[0].Message, "skip-final-snapshot=true")
		put(gatewayAndQueue("swapped"))
		w.expect(w.approve("Shop", hash), events.Succeeded)
		w.matches("Shop", gatewayAndQueue("reviewed"))
		w.refused(w.approve("Shop", w.report(other).PlanHash), events.CodePlanChanged)
	})
}

func TestNoOtherActionGetsRoundApproval(t *testing.T) {
	t.Parallel()
	for _, level := range []events.Approval{events.ApproveSecurity, events.ApproveAlways} {
		simulate(t, setup{seed: 1}, func(w *world) {
			g := gatewayAndQueue("a")
			w.gated(level, g)
			serial := w.state("Shop").Serial
			w.asks(w.deployWith("Shop", g, object{"approval": "never"}))
			w.asks(w.upload("import/Shop.json", fileOf("Shop", g, object{"approval": "never"})))
			w.asks(w.upload("import/Shop.json", g.template("Shop")))
			w.asks(w.upload("forget/Shop", nil, "confirm=Shop"))
			w.asks(w.upload("forget/Shop", nil, "confirm=Shop", "only=Fixed"))
			w.asks(w.upload("accept/Shop", nil))
			revert := w.asks(w.upload("revert/Shop", nil))
			destroy := w.asks(w.destroy("Shop"))
			assert.Equal(w.t, destroy, w.expect(w.upload("destroy/Shop", nil, "dry-run=true"), events.Succeeded).PlanHash)
			w.expect(w.upload("drift/Shop", nil), events.Succeeded)
			assert.Equal(w.t, serial, w.state("Shop").Serial)

			// An execution cannot stand in for the approver's upload, nor pass a deploy off as one.
			for _, key := range []string{"approve/Shop", "destroy/Shop"} {
				start := statemachine.Start{Run: events.RunID(sandbox.Bucket, key, "made-up"), Stack: "Shop", Action: "approve", Key: key, VersionID: "made-up"}
				input, _ := json.Marshal(start)
				_, err := sfn.NewFromConfig(w.box.AWSConfig()).StartExecution(w.t.Context(), &sfn.StartExecutionInput{
					StateMachineArn: aws.String(w.box.Wiring().Settings.StateMachineARN), Name: &start.Run, Input: aws.String(string(input)),
				})
				require.NoError(w.t, err)
			}
			w.refused("reports/Shop/runs/made-up.json", events.CodeUploadGone)
			w.rest()
			w.matches("Shop", g)

			w.expect(w.approve("Shop", revert), events.Succeeded)
			w.expect(w.approve("Shop", destroy), events.Succeeded)
			assert.Empty(w.t, w.state("Shop").Resources)
		})
	}
}

func TestARollbackThatLoosensApprovalNeedsIt(t *testing.T) {
	t.Parallel()
	simulate(t, setup{seed: 1}, func(w *world) {
		w.expect(w.deploy("Shop", gatewayAndQueue("a")), events.Succeeded)
		w.expect(w.approve("Shop", w.asks(w.deployWith("Shop", gatewayAndQueue(poison), object{"approval": "always"}, "no-rollback=true"))), events.Failed)
		w.asks(w.deploy("Shop", gatewayAndQueue("b")))
		w.expect(w.approve("Shop", w.asks(w.upload("rollback/Shop", nil))), events.Succeeded)
		w.converge("Shop", gatewayAndQueue("b"))
	})
}

func TestSecurityApprovalIsOnlyForWhatWidensAccess(t *testing.T) {
	t.Parallel()
	simulate(t, setup{seed: 1}, func(w *world) {
		w.gated(events.ApproveSecurity, gatewayAndQueue("a"))
		w.converge("Shop", gatewayAndQueue("b"))
		role := `"Resources":{"Admin":{"Type":"AWS::IAM::ManagedPolicy","Properties":{"PolicyDocument":{"Statement":[{"Effect":"Allow","Action":"iam:*","Resource":"*"}]}}},`
		key := w.upload("deploy/Shop.json", []byte(strings.Replace(string(gatewayAndQueue("b").template("Shop")), `"Resources":{`, role, 1)))
		w.asks(key)
		assert.Contains(w.t, w.report(key).Text(), "iam:*")
	})
}

func TestAnApprovedRunSurvivesADeathAtEachOfItsFirstCalls(t *testing.T) {
	t.Parallel()
	for _, f := range []fault{{retried, true}, {exhausted, true}} {
		for struck, n := true, 1; struck; n += 3 {
			simulate(t, setup{seed: 1}, func(w *world) {
				hash := w.asks(w.deployWith("Shop", gatewayAndQueue("a"), object{"approval": "always"}))
				w.rest()
				calls := 0
				w.set(hooks{fault: func(c *sandbox.Call, _ string) fault {
					if c.Caller == sandbox.Plan {
						if calls++; calls == n {
							return f
						}
					}
					return fault{}
				}})
				key := w.approve("Shop", hash)
				w.rest()
				w.set(hooks{})
				if struck = calls >= n; f.way == retried {
					w.expect(key, events.Succeeded)
				}
				assert.Equal(w.t, events.Approve, w.report(key).Action)
				if s := w.state("Shop"); s != nil && s.Exists {
					assert.Equal(w.t, events.ApproveAlways, s.Gates.Approval)
				}
			})
		}
	}
}

// appOf has Data, and Api which imports from it. It has no assets, and so needs no bootstrap.
func appOf(note string, inputs fake.Object) (zip []byte, data, api graph) {
	data, api = gatewayAndQueue(note), gatewayAndQueue("a")
	data.export, api.imports = "Shared", "Shared"
	app := fake.New(fake.Stack{Name: "Data", Template: string(data.template("Data"))}, fake.Stack{Name: "Api", Needs: []string{"Data"}, Template: string(api.template("Api"))})
	for _, name := range []string{"Data", "Api"} {
		app.WithJSON(name+".assets.json", fake.Object{"version": "48.0.0"})
	}
	return app.WithJSON("updraft.json", inputs).Zip(""), data, api
}

func TestAnAppHasOneHash(t *testing.T) {
	t.Parallel()
	simulate(t, setup{seed: 1}, func(w *world) {
		t := w.t
		first, data, api := appOf("a", fake.Object{})
		second, changed, _ := appOf("b", fake.Object{"approval": "always"})
		hash := w.expect(w.upload("diff/App.zip", first), events.Succeeded).PlanHash
		w.refused(w.upload("deploy/App.zip", second, "expect-plan="+hash), events.CodePlanChanged)
		assert.Nil(t, w.state("Data"))
		assert.Equal(t, hash, w.expect(w.upload("deploy/App.zip", first, "expect-plan="+hash), events.Succeeded).PlanHash)
		w.matches("Api", api)

		key := w.upload("deploy/App.zip", second)
		hash = w.asks(key)
		assert.Equal(t, w.expect(w.upload("diff/App.zip", second), events.Succeeded).PlanHash, hash)
		assert.Contains(t, w.report(key).Text(), "Data.Gateway")
		w.matches("Data", data)
		done := w.expect(w.approve("App", hash), events.Succeeded)
		assert.Equal(t, w.report(key).Run, done.Approved.Run)
		w.matches("Data", changed)
		assert.Equal(t, events.ApproveAlways, w.state("Api").Gates.Approval)
		w.refused(w.approve("App", hash), events.CodePlanChanged)

		w.asks(w.upload("deploy/App.zip", first))
		hash = w.asks(w.upload("destroy/App", first, "confirm=App"))
		w.matches("Api", api)
		w.expect(w.approve("App", hash), events.Succeeded)
		w.rest()
		assert.Empty(t, w.state("Data").Resources)
	})
}
