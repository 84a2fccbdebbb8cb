package e2e

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
)

const keyedTable = "BillingMode: PAY_PER_REQUEST, KeySchema: [{AttributeName: id, KeyType: HASH}], AttributeDefinitions: [{AttributeName: id, AttributeType: S}]"

func ordersTable(id string, attributes ...string) string {
	return resourceLine(id, "AWS::DynamoDB::Table", keyedTable, attributes...)
}

// slip runs what must be refused with the account and the records as they were, and returns the refusal's message.
func (s *watchedStack) slip(action events.Action, code, body string, options ...string) string {
	s.t.Helper()
	s.taken()
	before := s.state()
	run := s.run(action, body, options...).is(events.Refused)
	require.Empty(s.t, s.taken())
	if after := s.state(); before != nil {
		require.Equal(s.t, before.Contents, after.Contents)
	} else if after != nil {
		require.False(s.t, after.Exists)
		require.Empty(s.t, after.Resources)
	}
	return run.problem(run.Errors, code).Message
}

func (s *site) tableExists(name string) bool {
	_, err := dynamodb.NewFromConfig(s.cfg).DescribeTable(s.t.Context(), &dynamodb.DescribeTableInput{TableName: &name})
	if err != nil {
		require.ErrorContains(s.t, err, "ResourceNotFoundException")
	}
	return err == nil
}

func TestDroppingAStatefulResourceNeedsAllowDelete(t *testing.T) {
	s := newWatchedStack(t)
	s.deploy(resourcesOf(thingLine("Stays", "", "a"), ordersTable("Orders"), ordersTable("Users"), ordersTable("Scratch", "DeletionPolicy: Delete"))).ok()
	orders, scratch := s.record("Orders").PhysicalID, s.record("Scratch").PhysicalID
	without := resourcesOf(thingLine("Stays", "", "b"))

	assert.Contains(t, s.slip(events.Deploy, "STATEFUL_DELETE", without), "--allow-delete Orders")
	assert.Contains(t, s.slip(events.Deploy, "STATEFUL_DELETE", without, "allow-delete=Orders"), "--allow-delete Users")
	diff := s.diff(without).ok()
	assert.Contains(t, diff.problem(diff.Warnings, "STATEFUL_DELETE").Message, "a deploy would be refused")
	assert.True(t, diff.row("Orders").DataLoss)
	assert.True(t, s.tableExists(orders))

	s.deploy(without, "allow-delete=Orders,Users", "expect-plan="+diff.PlanHash).ok()
	assert.False(t, s.tableExists(orders))
	assert.False(t, s.tableExists(scratch), "an explicit policy needs no option")
}

func TestTheWrongFileUnderTheRightKeyIsRefused(t *testing.T) {
	s := newWatchedStack(t)
	// Every stack of a CDK app has this one.
	metadata := resourceLine("CDKMetadata", "AWS::CDK::Metadata", "Analytics: v2")
	s.deploy(resourcesOf(thingLine("One", "", "a"), thingLine("Two", "", "a"), metadata)).ok()
	other := resourcesOf(queryLine("Other", "a"), metadata)

	assert.Contains(t, s.slip(events.Deploy, "UNRELATED_TEMPLATE", other), "--allow-delete One,Two")
	s.slip(events.Deploy, "UNRELATED_TEMPLATE", other, "allow-delete=One")
	assert.Len(t, s.listed(iotThing), 2)
	s.deploy(other, "allow-delete=One,Two").ok()
	assert.Empty(t, s.listed(iotThing))
}

func TestADeploymentFileAssertsWhereItBelongs(t *testing.T) {
	s := newWatchedStack(t)
	shop := resourcesOf(thingLine("Thing", "", "a"))
	for line, code := range map[string]string{
		"stack: Billing": "WRONG_STACK", `account: "999999999999"`: "WRONG_ACCOUNT", "region: eu-west-1": "WRONG_REGION", "must-exist: true": "STACK_NOT_FOUND",
	} {
		s.slip(events.Deploy, code, withSettings(shop, line))
	}
	here := []string{"stack: Shop", `account: "` + s.AccountID() + `"`, "region: " + sandbox.Region}
	s.deploy(withSettings(shop, here...)).ok()
	s.deploy(withSettings(shop, "must-exist: true")).ok()
	s.slip(events.Destroy, "WRONG_REGION", "region: eu-west-1")
	s.run(events.Destroy, strings.Join(here, "\n")).ok()
	s.slip(events.Deploy, "STACK_NOT_FOUND", withSettings(shop, "must-exist: true"))
}

func TestProtectHoldsUntilADeployLiftsIt(t *testing.T) {
	s := newWatchedStack(t)
	shop := resourcesOf(thingLine("Thing", "", "a"))
	s.deploy(withSettings(shop, "protect: true")).ok()
	s.deploy(resourcesOf(thingLine("Thing", "", "b"))).ok()
	s.deploy(withSettings(resourcesOf(thingLine("Thing", "", "BROKEN")), "protect: false")).is(events.RolledBack)

	assert.Contains(t, s.slip(events.Destroy, "STACK_PROTECTED", ""), "protect: false")
	s.slip(events.Forget, "STACK_PROTECTED", "")
	s.deploy(withSettings(shop, "protect: false")).ok()
	s.destroy().ok()
	assert.Empty(t, s.listed(iotThing))
}

func TestANewStackMayNotTakeANameThatIsProbablyMeantForAnother(t *testing.T) {
	s := newWatchedStack(t)
	besideCloudFormation(s)
	shop := resourcesOf(thingLine("Thing", "first", "a"))
	s.deploy(shop).ok()
	twin, legacy := s.other("shop"), s.other("Legacy")

	assert.Contains(t, twin.slip(events.Deploy, "STACK_NAME_CASE", resourcesOf(thingLine("Thing", "", "a"))), "there is Shop")
	assert.Contains(t, legacy.slip(events.Deploy, "CLOUDFORMATION_STACK_EXISTS", resourcesOf(thingLine("Thing", "", "a"))), "--from-stack Legacy")

	s.run(events.Forget, "").ok()
	twin.deploy(resourcesOf(thingLine("Thing", "", "a"))).ok()
	legacy.run(events.Import, shop).ok()
	legacy.deploy(resourcesOf(thingLine("Thing", "first", "b"))).ok()
}

func TestDestroyLooksFirstForWhatWouldStopIt(t *testing.T) {
	s := newWatchedStack(t)
	shop := func(protected string) string {
		return resourcesOf(thingLine("Thing", "", "a"), resourceLine("Files", "AWS::S3::Bucket", ""),
			resourceLine("Orders", "AWS::DynamoDB::Table", keyedTable+", DeletionProtectionEnabled: "+protected))
	}
	s.deploy(shop("true")).ok()
	bucket, table, objects := s.record("Files").PhysicalID, s.record("Orders").PhysicalID, s3.NewFromConfig(s.cfg)
	_, err := objects.PutObject(t.Context(), &s3.PutObjectInput{Bucket: &bucket, Key: new("invoice"), Body: strings.NewReader("due")})
	require.NoError(t, err)

	assert.Contains(t, s.slip(events.Destroy, "DESTROY_BLOCKED", "", "retain=Orders"), "not empty")
	assert.Contains(t, s.slip(events.Destroy, "DESTROY_BLOCKED", "", "retain=Files"), "--retain Orders")
	assert.Len(t, s.destroy("dry-run=true").is(events.Refused).Errors, 2, "a dry run finds them all")
	assert.Contains(t, s.slip(events.Destroy, "UNKNOWN_LOGICAL_ID", "", "retain=Filez"), "Did you mean Files?")
	s.await(s.upload("destroy/Shop", "")).is(events.Refused, "CONFIRMATION_REQUIRED")

	s.deploy(shop("false")).ok()
	s.taken()
	want := plannedActions{"Thing": events.ActionDelete, "Orders": events.ActionDelete, "Files": events.ActionRetain}
	assert.Equal(t, want, s.await(s.upload("destroy/Shop", "", "retain=Files", "dry-run=true")).ok().actions())
	assert.Empty(t, s.taken())
	assert.Equal(t, want, s.destroy("retain=Files").ok().actions())
	assert.False(t, s.tableExists(table))
	kept, err := s.user.Get(t.Context(), bucket, "invoice")
	require.NoError(t, err)
	assert.Equal(t, "due", string(kept))
}

func TestDestroyCountsOnACustomResourceToEmptyItsBucket(t *testing.T) {
	plain, h := newCustomStack(t)
	s := watchStack(plain)
	files := resourceLine("Files", "AWS::S3::Bucket", "")
	custom := func(id, typeName string) string {
		return resourceLine(id, typeName, "ServiceToken: '"+h.arn+"', BucketName: !Ref Files ")
	}
	s.deploy(resourcesOf(files, custom("Notices", "Custom::S3BucketNotifications"))).ok()
	_, err := s3.NewFromConfig(s.cfg).PutObject(t.Context(), &s3.PutObjectInput{Bucket: &s.record("Files").PhysicalID, Key: new("invoice")})
	require.NoError(t, err)
	s.slip(events.Destroy, "DESTROY_BLOCKED", "")

	s.deploy(resourcesOf(files, custom("Emptier", "Custom::S3AutoDeleteObjects"))).ok()
	s.destroy("dry-run=true").ok()
	s.slip(events.Destroy, "DESTROY_BLOCKED", "", "retain=Emptier")
}

func TestDestroyingAStackThatNeverExistedIsAnError(t *testing.T) {
	s := newWatchedStack(t)
	s.slip(events.Destroy, "STACK_NOT_FOUND", "")
	s.deploy(resourcesOf(thingLine("Thing", "", "a"))).ok()
	s.other("shop").slip(events.Destroy, "STACK_NOT_FOUND", "")
	s.destroy().ok()
	again := s.destroy().ok()
	again.problem(again.Notes, "ALREADY_DESTROYED")
}

func TestALiteralNoEchoValueIsWarnedAbout(t *testing.T) {
	s := newWatchedStack(t)
	shop := func(more string) string {
		return "Parameters: {Password: {Type: String, NoEcho: true" + more + "}}\n" + resourcesOf(thingLine("Thing", "", "!Ref Password"))
	}
	for _, literal := range []string{withSettings(shop(""), "parameters: {Password: hunter22}"), shop(", Default: hunter22")} {
		run := s.diff(literal).ok()
		assert.Contains(t, run.problem(run.Warnings, "LITERAL_SECRET").Message, "{{resolve:secretsmanager:")
		assert.NotContains(t, run.Text(), "hunter22")
	}
	assert.Empty(t, s.diff(withSettings(shop(""), "parameters: {Password: '{{resolve:secretsmanager:db}}'}")).ok().Warnings)
}

func TestExpectPlanDeploysOnlyWhatWasReviewed(t *testing.T) {
	s := newWatchedStack(t)
	shop := func(fixed, given string) string {
		return withSettings("Parameters: {V: {Type: String, NoEcho: true}}\n"+resourcesOf(
			thingLine("Fixed", "", fixed), thingLine("Given", "", "!Ref V"), thingLine("Stored", "", "'{{resolve:ssm:/{name}/stored}}'"),
			resourceLine("Child", "AWS::CloudFormation::Stack", "TemplateURL: 's3://updraft/templates/child.yaml'"),
		), "parameters: {V: "+given+"}")
	}
	child, store := resourcesOf(thingLine("Inner", "", "a")), func(text string) { s.storeParameter("stored", text, "String") }
	s.upload("templates/child.yaml", child)
	store("one")
	reviewed := shop("a", "first-secret")
	diff := s.diff(reviewed).ok()
	expect := "expect-plan=" + diff.PlanHash
	assert.Contains(t, diff.Markdown(), "--expect-plan "+diff.PlanHash)
	moved := func(body string) string { return s.slip(events.Deploy, "PLAN_CHANGED", body, expect) }

	assert.Contains(t, moved(shop("b", "first-secret")), "diff: the template.")
	assert.Contains(t, moved(shop("a", "other-secret")), "diff: its parameters, tags or other inputs.")
	store("two")
	assert.Contains(t, moved(reviewed), "diff: its parameters, tags or other inputs.")
	store("one")
	s.upload("templates/child.yaml", child+"Outputs: {Id: {Value: !Ref Inner, Export: {Name: inner}}}")
	assert.Contains(t, moved(reviewed), "diff: a nested or included template")
	s.upload("templates/child.yaml", child)
	assert.Contains(t, s.slip(events.Deploy, "PLAN_CHANGED", reviewed, "expect-plan=latest"), "not a plan hash")

	assert.Equal(t, diff.actions(), s.deploy(reviewed, expect).ok().actions())
	assert.Contains(t, moved(reviewed), "diff: the stack's state.")

	// Neither a run that changes nothing nor a drift run spoils a review.
	expect = "expect-plan=" + s.diff(shop("b", "first-secret")).ok().PlanHash
	s.deploy(reviewed).ok()
	s.run(events.Drift, "").ok()
	assert.Equal(t, plannedActions{"Fixed": events.ActionUpdate}, s.deploy(shop("b", "first-secret"), expect).ok().actions())
}
