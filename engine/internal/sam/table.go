package sam

const tableShape = "PointInTimeRecoverySpecification PrimaryKey ProvisionedThroughput:map SSESpecification:map TableName Tags:=map"

func expandTable(r *resource) {
	f := r.properties
	name, kind := any("id"), any("S")
	if key := f.open("PrimaryKey", "Name! Type!"); key.exists() {
		if name, kind = key.get("Name"), key.get("Type"); !isCall(kind) {
			kind = map[string]string{"String": "S", "Number": "N", "Binary": "B"}[key.oneOf("Type", "String", "Number", "Binary")]
		}
	}
	properties := f.pick("PointInTimeRecoverySpecification ProvisionedThroughput SSESpecification TableName")
	properties["AttributeDefinitions"] = []any{object{"AttributeName": name, "AttributeType": kind}}
	properties["KeySchema"] = []any{object{"AttributeName": name, "KeyType": "HASH"}}
	properties["Tags"] = tagList(f.at("Tags").m)
	if !isSet(f.get("ProvisionedThroughput")) {
		properties["BillingMode"] = "PAY_PER_REQUEST"
	}
	r.addMain(r.id, "AWS::DynamoDB::Table", properties)
}
