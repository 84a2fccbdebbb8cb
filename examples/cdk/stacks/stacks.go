// Package stacks is an ordinary CDK app, with nothing in it for Updraft: a table and a queue in one stack, and in
// another an API, its function and a custom resource.
package stacks

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapigateway"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
)

// Settings are what differs between two deployments of the app.
type Settings struct {
	// Name begins the names of the stacks.
	Name string
	// Code is the folder that BuildHandlers has filled.
	Code              string
	Greeting          string
	VisibilitySeconds float64
}

// BuildHandlers compiles the two functions for this machine's processor, so that the sandbox can run them too.
func BuildHandlers(code string) error {
	for _, name := range []string{"hello", "banner"} {
		build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(code, name, "bootstrap"), "updraft/examples/cdk/"+name)
		build.Env = append(build.Environ(), "GOOS=linux", "GOARCH="+runtime.GOARCH, "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("build %s: %w\n%s", name, err, output)
		}
	}
	return nil
}

// Add puts both stacks in an app.
func Add(app awscdk.App, s Settings) {
	data := awscdk.NewStack(app, new(s.Name+"Data"), nil)
	table := awsdynamodb.NewTable(data, new("Notes"), &awsdynamodb.TableProps{
		PartitionKey:  &awsdynamodb.Attribute{Name: new("id"), Type: awsdynamodb.AttributeType_STRING},
		BillingMode:   awsdynamodb.BillingMode_PAY_PER_REQUEST,
		RemovalPolicy: awscdk.RemovalPolicy_DESTROY,
	})
	queue := awssqs.NewQueue(data, new("Jobs"), &awssqs.QueueProps{VisibilityTimeout: awscdk.Duration_Seconds(&s.VisibilitySeconds)})

	web := awscdk.NewStack(app, new(s.Name+"Web"), nil)
	banner := awscdk.NewCustomResource(web, new("Banner"), &awscdk.CustomResourceProps{
		ResourceType: new("Custom::Banner"),
		ServiceToken: s.function(web, "BannerMaker", "banner", nil).FunctionArn(),
		Properties:   &map[string]any{"Text": s.Greeting},
	})
	hello := s.function(web, "Hello", "hello", &map[string]*string{
		"BANNER": banner.GetAttString(new("Banner")), "TABLE": table.TableName(), "QUEUE": queue.QueueUrl(),
	})
	table.GrantReadWriteData(hello)
	queue.GrantSendMessages(hello)
	awsapigateway.NewLambdaRestApi(web, new("Api"), &awsapigateway.LambdaRestApiProps{Handler: hello, CloudWatchRole: new(false)})
	awscdk.NewCfnOutput(web, new("Function"), &awscdk.CfnOutputProps{Value: hello.FunctionName()})
}

func (s Settings) function(stack awscdk.Stack, id, handler string, environment *map[string]*string) awslambda.Function {
	architecture := awslambda.Architecture_X86_64()
	if runtime.GOARCH == "arm64" {
		architecture = awslambda.Architecture_ARM_64()
	}
	return awslambda.NewFunction(stack, &id, &awslambda.FunctionProps{
		Runtime: awslambda.Runtime_PROVIDED_AL2023(), Architecture: architecture, Handler: new("bootstrap"),
		Code: awslambda.Code_FromAsset(new(filepath.Join(s.Code, handler)), nil), Environment: environment,
		Timeout: awscdk.Duration_Seconds(new(20.0)),
	})
}
