package command

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"updraft/cmd/updraft/client"
	"updraft/cmd/updraft/internal/pack"
	"updraft/engine/template"
	"updraft/engine/upload"
	"updraft/events"
	"updraft/providers"
	"updraft/schema"
)

type expandCommand struct {
	File      string   `arg:"" help:"A template."`
	Stack     string   `placeholder:"NAME" help:"The stack that it is meant for."`
	Parameter []string `short:"p" sep:"none" placeholder:"KEY=VALUE" help:"A parameter. One with no value and no default stays a Ref."`
}

func (expandCommand) Help() string {
	return "It prints JSON, calls nothing and uploads nothing. The region is --region, AWS_REGION or us-east-1." +
		examples("updraft expand template.yaml --stack Shop --region eu-west-1 -p Stage=prod")
}

func (c *expandCommand) Run(a *app) error {
	parameters, err := pairs("-p", c.Parameter)
	if err != nil {
		return err
	}
	file, err := readSource(client.Request{}, c.File)
	if refused, is := errors.AsType[*refusal](err); is {
		return a.sayProblems(nil, refused.report.Errors)
	} else if err != nil {
		return err
	} else if upload.IsDeploymentFile(file.root) {
		return errors.New("this is a deployment file. Give its template, and its parameters with -p")
	}
	region := cmp.Or(a.globals.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), "us-east-1")
	partition := schema.Partition(region)
	name := cmp.Or(a.globals.Bucket, os.Getenv("UPDRAFT_BUCKET"), "updraft-bucket")
	if pack.Preview(file.root, c.File, pack.Bucket{Name: name, URL: "https://" + name + ".s3." + region + "." + schema.URLSuffix(partition)}) {
		a.say("Local files are shown as if they were uploaded to %s, which --bucket changes.", name)
	}
	expanded, warnings, problems := template.Expand(a.ctx, template.Input{
		Document: file.root, Stack: c.Stack, Parameters: parameters, Account: localFiles{folder: filepath.Dir(c.File)},
		Scope: providers.Scope{Region: region, Partition: partition, URLSuffix: schema.URLSuffix(partition)},
	})
	if err := a.sayProblems(warnings, problems); err != nil {
		return err
	}
	return a.printJSON(expanded)
}

// sayProblems writes to standard error, and ends the command if there are errors.
func (a *app) sayProblems(warnings, problems []events.Problem) error {
	for _, warning := range warnings {
		a.say("warning: %s", warning)
	}
	for _, problem := range problems {
		a.say("error: %s", problem)
	}
	if len(problems) > 0 {
		return exitFailure
	}
	return nil
}

// localFiles answers the one question that template.Expand asks.
type localFiles struct {
	template.Account
	folder string
}

func (l localFiles) File(_ context.Context, location string) ([]byte, error) {
	if strings.Contains(location, "://") {
		return nil, errors.New("only local files are read offline")
	}
	if location = filepath.FromSlash(location); !filepath.IsAbs(location) {
		location = filepath.Join(l.folder, location)
	}
	file, err := os.Open(location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// This is more than the reader takes, even in UTF-32, so it refuses what was cut.
	return io.ReadAll(io.LimitReader(file, 5*template.MaxBytes))
}
