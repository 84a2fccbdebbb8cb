package command

import (
	"context"
	"errors"
	"slices"
	"strings"

	"updraft/cmd/updraft/client"
	"updraft/cmd/updraft/internal/pack"
	"updraft/cmd/updraft/internal/retain"
	"updraft/engine/cfnstack"
	"updraft/events"
)

// templateFlags go with a template.
type templateFlags struct {
	Stack     []string `placeholder:"NAME" help:"The stack. A deployment file's own stack is the default. For a cloud assembly: a stack, a stage or a pattern."`
	Parameter []string `short:"p" sep:"none" placeholder:"KEY=VALUE" help:"A parameter. One that an update leaves out keeps its value."`
	Tag       []string `sep:"none" placeholder:"KEY=VALUE" help:"A tag for the stack and its resources."`
}

// reportFlags choose how a report is shown.
type reportFlags struct {
	Markdown bool `help:"Print only the report on standard output, as Markdown for a pull request."`
}

type deployCommand struct {
	File     string        `arg:"" help:"A template, a deployment file, or a cloud assembly: cdk.out, or a zip of it."`
	Template templateFlags `embed:""`
	Report   reportFlags   `embed:""`
	Options  optionFlags   `embed:"" group:"Options"`
}

func (deployCommand) Help() string {
	return "Local files that the template names, such as a function's code, are packaged and uploaded first. Ctrl-C cancels the run and rolls it back." +
		examples("updraft deploy shop.yaml --stack Shop -p Stage=prod --tag team=web", "updraft deploy shop.yaml --stack Shop --sandbox", "updraft deploy cdk.out --all")
}

func (c *deployCommand) Run(a *app) error {
	request, err := a.load(events.Deploy, c.File, c.Template)
	if err != nil {
		return err
	}
	if recreates(request) && !request.Options.Yes {
		if err := a.confirmRecreate(&request); err != nil {
			return err
		}
	}
	return a.perform(request)
}

func recreates(r client.Request) bool {
	return len(r.Options.RecreateViaCCAPI)+len(r.Options.RecreateViaSDKProvider) > 0
}

// confirmRecreate shows the plan and asks. The deploy is then held to the plan that was shown.
func (a *app) confirmRecreate(request *client.Request) error {
	names := strings.Join(slices.Concat(request.Options.RecreateViaCCAPI, request.Options.RecreateViaSDKProvider), ", ")
	request.Options.Yes = true
	preview := *request
	preview.Action = events.Diff
	plan, err := a.confirm(*request, preview, "delete and recreate "+names)
	if err == nil && request.Options.ExpectPlan == "" {
		request.Options.ExpectPlan = plan.PlanHash
	}
	return err
}

type diffCommand struct {
	File     string        `arg:"" help:"A template, a deployment file, or a cloud assembly: cdk.out, or a zip of it."`
	Template templateFlags `embed:""`
	Fail     bool          `help:"Exit 2 if there are changes."`
	Report   reportFlags   `embed:""`
	Options  optionFlags   `embed:"" group:"Options"`
}

func (diffCommand) Help() string {
	return "It changes nothing and takes no lock. It takes deploy's options, and its plan hash can be given to --expect-plan." +
		examples("updraft diff shop.yaml --stack Shop -p Stage=prod", "updraft diff shop.yaml --stack Shop --markdown --fail")
}

func (c *diffCommand) Run(a *app) error {
	request, err := a.load(events.Diff, c.File, c.Template)
	if err != nil {
		return err
	}
	// A diff recreates nothing, so there is nothing to ask.
	request.Options.Yes = request.Options.Yes || recreates(request)
	return a.perform(request)
}

type importCommand struct {
	File        string        `arg:"" optional:"" help:"A template or a deployment file. --from-stack needs none."`
	Template    templateFlags `embed:""`
	Resource    []string      `sep:"none" placeholder:"ID=PHYSICAL-ID" help:"A resource to adopt. One that the template names needs no entry."`
	RetainFirst bool          `help:"With --from-stack: first set DeletionPolicy: Retain on every resource there, with your own rights."`
	Report      reportFlags   `embed:""`
	Options     optionFlags   `embed:"" group:"Options"`
}

func (importCommand) Help() string {
	return "It records the resources and shows how they differ from the template. It changes none of them." +
		examples("updraft import shop.yaml --stack Shop --resource Orders=orders-prod", "updraft import --stack Shop --from-stack Shop --retain-first")
}

func (c *importCommand) Run(a *app) error {
	resources, err := pairs("--resource", c.Resource)
	if err != nil {
		return err
	}
	if c.File == "" && c.Options.FromStack == "" {
		return errors.New("import needs a template, or --from-stack")
	}
	request, err := a.load(events.Import, c.File, c.Template)
	if err != nil {
		return err
	}
	request.Resources = overlay(request.Resources, resources)
	if c.RetainFirst {
		if err := a.retainAll(request.Options.FromStack); err != nil {
			return err
		}
	}
	return a.perform(request)
}

// retainAll readies a CloudFormation stack for its import.
func (a *app) retainAll(stack string) error {
	if stack == "" {
		return errors.New("--retain-first changes the CloudFormation stack that --from-stack names. Add that, or leave it out")
	}
	c, err := a.connect()
	if err != nil {
		return err
	}
	return retain.Change{Reader: cfnstack.NewReader(c.AWSConfig()), Say: a.say, Publish: func(ctx context.Context, body []byte) (string, error) {
		artifact := pack.FromBytes(body, ".json")
		_, err := c.Publish(ctx, []client.Artifact{artifact})
		return c.BucketURL() + "/" + artifact.Key, err
	}}.Apply(a.ctx, stack)
}
