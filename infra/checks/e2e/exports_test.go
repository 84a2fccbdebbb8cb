package e2e

import (
	"net/http"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
)

func exporterOf(query, export string) string {
	return resourcesOf(queryLine("Query", query)) + "Outputs: {Id: {Value: !Ref Query, Export: {Name: " + export + "}}}\n"
}

func importerOf(export string) string {
	return resourcesOf(thingLine("Reader", "", "!ImportValue "+export))
}

func TestExportInUseCannotChangeOrGo(t *testing.T) {
	base := newWatchedStack(t)
	app := base.other("App")
	app.refusedUntouched("EXPORT_NOT_FOUND", importerOf("query"))
	id := base.deploy(exporterOf("one", "query")).ok().Outputs["Id"]
	app.deploy(importerOf("query")).ok()
	assert.Contains(t, app.held("Reader"), id)

	for _, changed := range []string{exporterOf("two", "query"), exporterOf("one", "renamed"), resourcesOf(queryLine("Query", "one"))} {
		assert.Contains(t, base.refusedUntouched("EXPORT_IN_USE", changed).Message, "App")
	}
	assert.Contains(t, base.destroy().is(events.Refused, "EXPORT_IN_USE").Errors[0].Message, "App")
	base.run(events.Forget, "").is(events.Refused, "EXPORT_IN_USE")
	base.deploy(resourcesOf(queryLine("Query", "one"), thingLine("New", "", "a")) + "Outputs: {Moved: {Value: !Ref Query, Export: {Name: query}}}").ok()

	// An importer that fails to let go still holds it.
	app.deploy(resourcesOf(thingLine("Reader", "", "BROKEN"))).is(events.RolledBack)
	base.refusedUntouched("EXPORT_IN_USE", exporterOf("two", "query"))

	app.deploy(resourcesOf(thingLine("Reader", "", "a"))).ok()
	id = base.deploy(exporterOf("two", "query")).ok().Outputs["Id"]
	app.deploy(importerOf("query")).ok()
	assert.Contains(t, app.held("Reader"), id)
	app.destroy().ok()
	base.destroy().ok()
	app.refusedUntouched("EXPORT_NOT_FOUND", importerOf("query"))
}

func TestExportNamesAreUnique(t *testing.T) {
	first := newWatchedStack(t)
	second := first.other("Second")
	first.deploy(exporterOf("BROKEN", "query")).is(events.RolledBack)
	second.deploy(exporterOf("one", "query")).ok()
	assert.Contains(t, first.refusedUntouched("EXPORT_TAKEN", exporterOf("one", "query")).Message, "Second")
	second.deploy(exporterOf("one", "another")).ok()
	first.deploy(exporterOf("one", "query")).ok()
}

func TestExportOfAnAttributeThatAnUpdateChanges(t *testing.T) {
	base := newWatchedStack(t)
	shop := func(v string) string {
		return resourcesOf(resourceLine("Item", "AWS::SSM::Parameter", "Type: String, Value: "+v)) +
			"Outputs: {V: {Value: !GetAtt Item.Value, Export: {Name: item}}}"
	}
	base.deploy(shop("one")).ok()
	base.other("App").deploy(importerOf("item")).ok()
	base.refusedUntouched("EXPORT_IN_USE", shop("two"))
}

func TestExportThatProvesToChangeRollsBack(t *testing.T) {
	base := newWatchedStack(t)
	shop := func(v string) string {
		return resourcesOf(thingLine("Thing", "thing", v)) + "Outputs: {Id: {Value: !GetAtt Thing.Id, Export: {Name: id}}}"
	}
	base.deploy(shop("a")).ok()
	base.other("App").deploy(importerOf("id")).ok()
	base.deploy(shop("b")).ok()

	// The plan expects an update in place, but the thing is gone, and comes back with another id.
	_, err := cloudcontrol.NewFromConfig(base.cfg).DeleteResource(t.Context(), &cloudcontrol.DeleteResourceInput{TypeName: new(iotThing), Identifier: new("thing")})
	require.NoError(t, err)
	for base.CloudControl().Written(iotThing, "thing") != nil {
		time.Sleep(time.Millisecond)
	}
	assert.Contains(t, base.deploy(shop("c")).is(events.RolledBack, "EXPORT_IN_USE").Errors[0].Message, "App")
}

// besideCloudFormation gives the account a CloudFormation stack, Legacy, whose output Vpc is exported as legacy-vpc.
func besideCloudFormation(s *watchedStack) {
	s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		switch {
		case c.Service != "cloudformation":
		case c.Operation == "ListExports":
			return c.Result("<Exports><member><Name>legacy-vpc</Name><Value>vpc-old</Value></member></Exports>")
		case c.Operation == "DescribeStacks" && c.Form().Get("StackName") == "Legacy":
			return c.Result("<Stacks><member><StackName>Legacy</StackName><StackStatus>CREATE_COMPLETE</StackStatus><Outputs><member>" +
				"<OutputKey>Vpc</OutputKey><OutputValue>vpc-of-" + c.Region + "</OutputValue></member></Outputs></member></Stacks>")
		case c.Operation == "DescribeStacks":
			return c.Fail(http.StatusBadRequest, "ValidationError", "Stack with id "+c.Form().Get("StackName")+" does not exist")
		}
		return next(c)
	})
}

func TestImportFallsBackToCloudFormation(t *testing.T) {
	s := newWatchedStack(t)
	besideCloudFormation(s)
	deployed := s.deploy(importerOf("legacy-vpc")).ok()
	assert.Contains(t, deployed.problem(deployed.Warnings, "UNPROTECTED_IMPORT").Message, "legacy-vpc")
	assert.Contains(t, s.held("Reader"), "vpc-old")
	s.destroy().ok()
}

func TestGetStackOutputIsAWeakReference(t *testing.T) {
	base := newWatchedStack(t)
	besideCloudFormation(base)
	app := base.other("App")
	reader := func(arguments string) string {
		return resourcesOf(thingLine("Reader", "", "{'Fn::GetStackOutput': {"+arguments+"}}"))
	}
	ours := reader("StackName: Shop, OutputName: Id")
	app.refusedUntouched("STACK_OUTPUT_NOT_FOUND", ours)
	old := base.deploy(exporterOf("one", "query")).ok().Outputs["Id"]
	app.refusedUntouched("STACK_OUTPUT_NOT_FOUND", reader("StackName: Shop, OutputName: Absent"))
	app.deploy(ours).ok()

	current := base.deploy(exporterOf("two", "query")).ok().Outputs["Id"]
	assert.Contains(t, app.held("Reader"), old)
	app.deploy(ours).ok()
	assert.Contains(t, app.held("Reader"), current)
	base.destroy().ok()

	app.deploy(reader("StackName: Legacy, OutputName: Vpc, Region: eu-west-1")).ok()
	assert.Contains(t, app.held("Reader"), "vpc-of-eu-west-1")
}
