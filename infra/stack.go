// Package infra is the CDK stack of one installation.
//
// The settings are CloudFormation parameters, so `make deploy` and the release's plain template install the same
// resources. They are L1 constructs, because higher ones add grants and custom resources of their own.
package infra

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
)

// Options are what must be known at synthesis.
type Options struct {
	// Name names the stack, and is the default of its Name parameter.
	Name string
	// Functions is the folder that holds <function>.zip for each function.
	Functions string
	// Plain takes the code from the bucket that a parameter names, so that no CDK bootstrap is needed.
	Plain bool
	// OutDir receives the cloud assembly.
	OutDir string
}

// A Result is a synthesized stack.
type Result struct {
	// Template is the CloudFormation template, as JSON.
	Template []byte
	// Code gives the path of each function's zip, by the name under which a plain template looks for it.
	Code map[string]string
}

// Synthesize writes the stack's cloud assembly. It needs Node on the PATH, and no AWS account.
func Synthesize(o Options) (*Result, error) { return synthesize(o, func(awscdk.Stack) {}) }

// synthesize lets inspect add its checks to the finished stack.
func synthesize(o Options, inspect func(awscdk.Stack)) (result *Result, err error) {
	if !regexp.MustCompile("^" + namePattern + "$").MatchString(o.Name) {
		return nil, fmt.Errorf("%q cannot name an installation: %s", o.Name, nameRule)
	}
	if _, err := exec.LookPath("node"); err != nil {
		return nil, errors.New("CDK needs Node: install Node 22, or run this through make, which fetches it")
	}
	s := &stack{plain: o.Plain, code: map[string]archive{}}
	result = &Result{Code: map[string]string{}}
	for _, f := range functionTable() {
		a, err := readArchive(o.Functions, f.name)
		if err != nil {
			return nil, err
		}
		s.code[f.name], result.Code[a.key] = a, a.path
	}

	// The CDK runtime reports every error as a panic.
	defer func() {
		if p := recover(); p != nil {
			result, err = nil, fmt.Errorf("synthesize %s: %v", o.Name, p)
		}
	}()
	app := awscdk.NewApp(&awscdk.AppProps{Outdir: &o.OutDir, AnalyticsReporting: jsii.Bool(false)})
	s.Stack = awscdk.NewStack(app, &o.Name, &awscdk.StackProps{
		Description: jsii.String("Updraft: deploys the CloudFormation templates that are uploaded to its bucket"),
		Synthesizer: awscdk.NewDefaultStackSynthesizer(&awscdk.DefaultStackSynthesizerProps{
			GenerateBootstrapVersionRule: jsii.Bool(!o.Plain),
		}),
	})
	s.build(o.Name)
	inspect(s.Stack)
	result.Template, err = json.MarshalIndent(app.Synth(nil).GetStackArtifact(s.ArtifactId()).Template(), "", " ")
	return result, err
}

type stack struct {
	awscdk.Stack
	plain bool
	code  map[string]archive
	// createsProvisioner holds unless the user brings a provisioning role.
	createsProvisioner awscdk.CfnCondition
}

func (s *stack) build(name string) {
	s.addSettings(name)
	// Events flow as soon as a rule exists, so the rules wait for all that a run needs.
	needed := s.addBuckets()
	needed = append(needed, s.addAccountRoles()...)
	needed = append(needed, s.addAlerts()...)
	needed = append(needed, s.addWorkflow(s.addFunctions()))
	s.addRules(needed)
	s.addPeoplePolicies()

	for _, o := range [][3]string{
		{"Bucket", "${UploadBucket}", "Upload templates here"},
		{"StateBucket", "${StateBucket}", "Holds the stacks' state, and is kept on uninstall"},
		{"StateMachineArn", "${Workflow.Arn}", "The workflow, whose executions are the runs"},
		{"TopicArn", "${Topic}", "Subscribe to hear of failures, new drift and alarms"},
		{"DeployerPolicyArn", "${DeployerPolicy}", "Attach to whoever may use the provisioning role's power"},
		{"ApproverPolicyArn", "${ApproverPolicy}", "Attach to whoever may approve what a deployer has uploaded"},
		{"ReaderPolicyArn", "${ReaderPolicy}", "Attach to whoever may see reports, state, diffs and drift"},
		{"ProvisioningRoleArn", provisioner, "Assumed to change the account"},
		{"DeadLetterQueueUrl", "${DeadLetters}", "Holds the events that could not be handled"},
	} {
		out := awscdk.NewCfnOutput(s.Stack, jsii.String(o[0]+"Output"), &awscdk.CfnOutputProps{Value: sub(o[1]), Description: &o[2]})
		out.OverrideLogicalId(&o[0])
	}
}

// An archive is one function's code.
type archive struct {
	path, hash string
	// key changes with the content, since CloudFormation updates a function only when its key changes.
	key string
}

func readArchive(dir, function string) (archive, error) {
	path, err := filepath.Abs(filepath.Join(dir, function+".zip"))
	if err != nil {
		return archive{}, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return archive{}, fmt.Errorf("read the code of %s, which `make functions` builds: %w", function, err)
	}
	hash := digest(data)
	return archive{path: path, hash: hash, key: function + "-" + hash + ".zip"}, nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// sub turns text with ${variables} into a template value.
func sub(text string) *string {
	name, _ := strings.CutPrefix(strings.TrimSuffix(text, "}"), "${")
	switch {
	case text == provisioner:
		return when(createsProvisioner, sub(roleARN("provisioning")), sub("${ProvisioningRoleArn}"))
	case !strings.Contains(text, "${"):
		return &text
	case text != "${"+name+"}" || strings.Contains(name, "}"):
		return awscdk.Fn_Sub(&text, nil)
	}
	if resource, attribute, ok := strings.Cut(name, "."); ok {
		return awscdk.Fn_GetAtt(&resource, &attribute).ToString()
	}
	return awscdk.Fn_Ref(&name)
}

func when(condition string, then, otherwise *string) *string {
	return awscdk.Fn_ConditionIf(&condition, then, otherwise).ToString()
}

// waive records in the template why a cdk-nag rule does not apply to a resource. Findings narrow it to those named.
func waive(r awscdk.CfnResource, waivers ...waiver) {
	var rules []any
	for _, w := range waivers {
		rule := map[string]any{"id": "AwsSolutions-" + w.rule, "reason": w.reason}
		if len(w.findings) > 0 {
			rule["applies_to"] = w.findings
		}
		rules = append(rules, rule)
	}
	if len(rules) > 0 {
		r.AddMetadata(jsii.String("cdk_nag"), map[string]any{"rules_to_suppress": rules})
	}
}

type waiver struct {
	rule, reason string
	findings     []string
}
