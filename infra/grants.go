package infra

import (
	"slices"

	"updraft/events"
)

// functionGrants is all that each function's own role may do. No function may write under an action's prefix, so
// our own writes cannot start a run.
func functionGrants(function string) []statement {
	const (
		trigger = 1 << iota
		plan
		resource
		advance
		sweep
		deciders = plan | advance | sweep
	)
	table := []struct {
		who int
		statement
	}{
		{trigger, allow("s3:PutObject", under(uploads, "reports/"+events.InvalidStack+"/")...)},
		{deciders, allow("s3:GetObject s3:GetObjectVersion", uploads+"/*")},
		{deciders, allow("s3:PutObject", under(uploads, "reports/")...)},
		// Without ListBucket, S3 answers 403 for a missing key.
		{deciders, allow("s3:ListBucket", uploads)},

		{deciders | resource, allow("s3:ListBucket", state)},
		{deciders | resource, allow("s3:GetObject", state+"/*")},
		{deciders, allow("s3:PutObject s3:DeleteObject", state+"/*")},
		// A custom resource answers under sealed/runs/, by a URL that this role signs.
		{resource, allow("s3:PutObject", under(state, "runs/", "sealed/runs/")...)},

		{deciders | trigger, allow("states:StartExecution", workflow)},
		{deciders, allow("states:DescribeExecution", executions)},
		{deciders, allow("events:PutEvents", eventBus).where("events:source", "StringEquals", events.Source)},
		{deciders, allow("sns:Publish", topic)},
		{deciders | resource, allow("sts:AssumeRole", provisioner, roleARN("read-only"))},

		// Lambda and S3 use these on the function's behalf.
		{deciders | resource | trigger, allow("logs:CreateLogStream logs:PutLogEvents", "arn:${AWS::Partition}:logs"+here+"log-group:"+logGroup(function)+":*")},
		{trigger | sweep, allow("sqs:SendMessage", deadLetters)},
		{deciders | resource | trigger, bucketKeys("kms:Decrypt kms:GenerateDataKey")},
	}

	me := map[string]int{"trigger": trigger, "plan": plan, "resource": resource, "advance": advance, "sweep": sweep}[function]
	var grants []statement
	for _, row := range table {
		if row.who&me != 0 {
			grants = append(grants, row.statement)
		}
	}
	return grants
}

// bucketKeys lets S3 use a KMS key for the installation's buckets. It names no one key, since objects stay under
// the key that they were written with when the setting changes. ViaService ends in amazonaws.com in every partition.
func bucketKeys(actions string) statement {
	return allow(actions, "arn:${AWS::Partition}:kms:${AWS::Region}:*:key/*").
		where("kms:ViaService", "StringEquals", "s3.${AWS::Region}.amazonaws.com").
		where("kms:EncryptionContext:aws:s3:arn", "StringLike", uploads, uploads+"/*", state, state+"/*")
}

// accountRoleGrants go with the managed policy of both the provisioning role and the read-only role.
func accountRoleGrants() []statement {
	return []statement{
		allow("s3:GetObject s3:GetObjectVersion", under(uploads, "artifacts/", "templates/")...),
		bucketKeys("kms:Decrypt"),
		deny("s3:*", state, state+"/*"),
	}
}

// provisioningGrants keep a template from changing the installation by mistake.
func provisioningGrants() []statement {
	functions := functionNames()
	return append(accountRoleGrants(),
		deny("iam:*", each(append(slices.Clone(functions), "workflow", "provisioning", "read-only"), roleARN)...),
		deny("lambda:*", append(each(functions, functionARN), each(functions, func(f string) string { return functionARN(f) + ":*" })...)...),
		deny("states:*", workflow, executions),
	)
}

// readOnlyGrants keep secrets from a diff, whatever AWS adds to ReadOnlyAccess.
func readOnlyGrants() []statement {
	return append(accountRoleGrants(), deny("secretsmanager:GetSecretValue secretsmanager:BatchGetSecretValue", "*"))
}

// readerGrants let a person see results, and ask for the runs that change nothing. They leave out templates/ and
// artifacts/, where a file could be swapped for one that a deployer then deploys.
func readerGrants() []statement {
	return []statement{
		allow("s3:PutObject s3:AbortMultipartUpload", under(uploads, string(events.Diff)+"/", string(events.Drift)+"/")...),
		allow("s3:GetObject", slices.Concat(under(uploads, "reports/"), under(state, "stacks/"))...),
		allow("s3:ListBucket", uploads, state),
		allow("states:DescribeStateMachine states:ListExecutions", workflow),
		allow("states:DescribeExecution states:GetExecutionHistory states:DescribeStateMachineForExecution", executions),
		bucketKeys("kms:Decrypt kms:GenerateDataKey"),
	}
}

// deployerGrants add every action. The command starts its own upload's execution, to spare the wait for the event.
func deployerGrants() []statement {
	return append(readerGrants(),
		allow("s3:PutObject s3:AbortMultipartUpload", under(uploads, append(actionPrefixes(), "templates/", "artifacts/")...)...),
		allow("states:StartExecution", workflow),
		// The command then leaves out of its upload the CDK assets that are published already.
		allow("s3:ListBucket", "arn:${AWS::Partition}:s3:::cdk-*-assets-${AWS::AccountId}-${AWS::Region}"),
	)
}
