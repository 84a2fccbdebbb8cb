package embedded

import (
	"maps"
	"slices"
	"time"

	"updraft/infra/sandbox/internal/wire"
)

// table keeps the settings that kumo drops. They describe the table only: an added index cannot be queried.
func (a *Account) table(c *wire.Call) *wire.Response {
	in := decode(c.Body)
	table := "table " + in.text("TableName")
	if c.Operation == "UpdateContinuousBackups" || c.Operation == "DescribeContinuousBackups" {
		return a.backups(c, table, in)
	}
	r := a.forward(c)
	if !r.OK() {
		return r
	}
	out, field := decode(r.Body), "TableDescription"
	switch c.Operation {
	case "DeleteTable":
		delete(a.kept, table)
	case "DescribeTable":
		field = "Table"
	case "CreateTable":
		a.keepFields(table, in, "GlobalSecondaryIndexes")
		a.changeTable(table, object{"OnDemandThroughput": in["OnDemandThroughput"], "SSESpecification": in["SSESpecification"]}, a.overlay(table, out[field]))
	case "UpdateTable":
		a.changeTable(table, in, a.overlay(table, out[field]))
	}
	out[field] = encode(a.overlay(table, out[field]))
	r.Body = encode(out)
	return r
}

func (a *Account) changeTable(table string, in, now object) {
	a.keepFields(table, in, "ProvisionedThroughput", "OnDemandThroughput", "DeletionProtectionEnabled")
	if mode := in["BillingMode"]; mode != nil {
		a.keepField(table, "BillingModeSummary", object{"BillingMode": mode})
		if in.text("BillingMode") == "PAY_PER_REQUEST" {
			a.keepField(table, "ProvisionedThroughput", map[string]int{"ReadCapacityUnits": 0, "WriteCapacityUnits": 0})
		}
	}
	if stream := in["StreamSpecification"]; string(decode(stream)["StreamEnabled"]) == "true" {
		a.keepField(table, "StreamSpecification", stream)
		a.keepField(table, "LatestStreamArn", now.text("TableArn")+"/stream/"+time.Now().UTC().Format("2006-01-02T15:04:05.000"))
	} else if stream != nil {
		a.keepField(table, "StreamSpecification", nil)
	}
	if sse := decode(in["SSESpecification"]); string(sse["Enabled"]) == "true" {
		a.keepField(table, "SSEDescription", object{"Status": encode("ENABLED"), "SSEType": encode("KMS"), "KMSMasterKeyArn": sse["KMSMasterKeyId"]})
	} else if len(sse) > 0 {
		a.keepField(table, "SSEDescription", nil)
	}

	indexes := list(now["GlobalSecondaryIndexes"])
	for _, update := range list(in["GlobalSecondaryIndexUpdates"]) {
		for action, raw := range update {
			change := decode(raw)
			at := slices.IndexFunc(indexes, func(index object) bool { return index.text("IndexName") == change.text("IndexName") })
			switch {
			case action == "Create":
				indexes = append(indexes, change)
			case action == "Update" && at >= 0:
				maps.Copy(indexes[at], change)
			case at >= 0:
				indexes = slices.Delete(indexes, at, at+1)
			}
		}
	}
	keys := list(now["KeySchema"])
	for _, index := range indexes {
		index["IndexStatus"], index["IndexArn"] = encode("ACTIVE"), encode(now.text("TableArn")+"/index/"+index.text("IndexName"))
	}
	for _, index := range slices.Concat(indexes, list(now["LocalSecondaryIndexes"])) {
		keys = append(keys, list(index["KeySchema"])...)
	}
	// A table defines exactly the attributes that are keys.
	var definitions []object
	for _, definition := range slices.Concat(list(now["AttributeDefinitions"]), list(in["AttributeDefinitions"])) {
		same := func(o object) bool { return o.text("AttributeName") == definition.text("AttributeName") }
		if slices.ContainsFunc(keys, same) && !slices.ContainsFunc(definitions, same) {
			definitions = append(definitions, definition)
		}
	}
	a.keepField(table, "AttributeDefinitions", definitions)
	if len(indexes) == 0 {
		indexes = nil
	}
	a.keepField(table, "GlobalSecondaryIndexes", indexes)
}

func (a *Account) backups(c *wire.Call, table string, in object) *wire.Response {
	if r := a.forward(wire.NewJSON(c.Request.Context(), "dynamodb", "DynamoDB_20120810.DescribeContinuousBackups", object{"TableName": in["TableName"]})); !r.OK() {
		return r
	}
	if given := in["PointInTimeRecoverySpecification"]; given != nil {
		a.keep(table, "recovery", string(given))
	}
	recovery := object{"PointInTimeRecoveryStatus": encode("DISABLED")}
	if kept := decode([]byte(a.kept[table]["recovery"])); string(kept["PointInTimeRecoveryEnabled"]) == "true" {
		recovery = object{"PointInTimeRecoveryStatus": encode("ENABLED"), "RecoveryPeriodInDays": encode(35)}
		if days := kept["RecoveryPeriodInDays"]; days != nil {
			recovery["RecoveryPeriodInDays"] = days
		}
	}
	return wire.JSON(map[string]object{"ContinuousBackupsDescription": {
		"ContinuousBackupsStatus": encode("ENABLED"), "PointInTimeRecoveryDescription": encode(recovery),
	}})
}
