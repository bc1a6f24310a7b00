// Catalyst's own JSON lacks the types of expressions, their ANSI modes and the files of a scan, so this writes its own.
// Spark compiles it as the body of a class, with Janino, which has no lambdas or generics.
import java.util.*;
import org.apache.spark.sql.catalyst.expressions.*;
import org.apache.spark.sql.catalyst.plans.logical.*;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.classic.Dataset;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.types.*;

// The text is built in the driver's memory, which other jobs share.
static final int MAX_CHARACTERS = 16000000;
static final int MAX_LOCAL_CELLS = 10000;
static final Set LEFT_OUT = new HashSet(Arrays.asList(new String[] {
  "metadata", "desc", "catalogTable", "statsOpt"
}));

StringBuilder out;
Map children;
// An analysed plan is compared with an earlier job's, so it also has the whole of nested types and constants.
boolean inFull;

public Object generate(Object[] references) {
  return this;
}

public synchronized String plan(Dataset frame, boolean optimised) {
  LogicalPlan plan = optimised ? frame.queryExecution().optimizedPlan() : frame.queryExecution().analyzed();
  out = new StringBuilder();
  inFull = !optimised;
  children = new IdentityHashMap();
  try {
    value(plan);
    return out.length() > MAX_CHARACTERS ? null : out.toString();
  } finally {
    out = null;
    children = null;
  }
}

public synchronized String settings(Dataset frame) {
  out = new StringBuilder("[");
  scala.collection.Iterator all = ((scala.collection.IterableOnce) frame.sparkSession().conf().getAll()).iterator();
  while (all.hasNext()) {
    scala.Tuple2 setting = (scala.Tuple2) all.next();
    if (!((String) setting._1()).startsWith("spark.sql.")) continue;
    out.append(out.length() > 1 ? ",[" : "[");
    text((String) setting._1());
    out.append(',');
    text((String) setting._2());
    out.append(']');
  }
  return out.append(']').toString();
}

void value(Object value) {
  if (out.length() > MAX_CHARACTERS) return;
  if (value == null || children.containsKey(value)) out.append("null");
  else if (value instanceof TreeNode) node((TreeNode) value);
  else if (value instanceof ExprId) out.append(((ExprId) value).id());
  else if (value instanceof Double || value instanceof Float) {
    // Java's decimal form of a double is not always the shortest, but this one is exact.
    out.append("{\"@float\":\"").append(Double.toHexString(((Number) value).doubleValue())).append("\"}");
  } else if (value instanceof Boolean || value instanceof Byte || value instanceof Short || value instanceof Integer
      || value instanceof Long) out.append(value);
  else if (value instanceof String || value instanceof Character || value instanceof scala.Enumeration.Value
      || value instanceof Enum || value instanceof UTF8String && ((UTF8String) value).isValid()) text(value.toString());
  else if (value instanceof Decimal) text(((Decimal) value).toJavaBigDecimal().toPlainString());
  else if (value instanceof DataType) text(inFull ? ((DataType) value).json() : typeName((DataType) value));
  else if (value instanceof Class) text(((Class) value).getName());
  else if (value instanceof scala.Option) value(((scala.Option) value).isEmpty() ? null : ((scala.Option) value).get());
  else if (value instanceof scala.collection.Iterable) list((scala.collection.Iterable) value);
  // As text, ["a,b"] and ["a", "b"] would be the same.
  else if (inFull && value instanceof GenericArrayData) list(((GenericArrayData) value).array());
  else if (inFull && value instanceof GenericInternalRow) list(((GenericInternalRow) value).values());
  else if (inFull && value instanceof ArrayBasedMapData) {
    list(new Object[] {((MapData) value).keyArray(), ((MapData) value).valueArray()});
  } else {
    begin(value);
    if (value instanceof HadoopFsRelation) files((HadoopFsRelation) value);
    else if (isPlainData(value)) fields((scala.Product) value, true);
    else if (inFull && value instanceof byte[]) field("text", Arrays.toString((byte[]) value));
    else if (inFull && value instanceof UTF8String) field("text", Arrays.toString(((UTF8String) value).getBytes()));
    else if (inFull && isConstant(value)) field("text", value.toString());
    out.append('}');
  }
}

void node(TreeNode node) {
  Map outer = children;
  children = new IdentityHashMap();
  begin(node);
  if (!node.children().isEmpty()) field("@children", node.children());
  if (node instanceof Expression) expression((Expression) node);
  else if (node instanceof LogicalPlan) operator((LogicalPlan) node);
  scala.collection.Iterator each = ((scala.collection.IterableOnce) node.children()).iterator();
  while (each.hasNext()) children.put(each.next(), null);
  // Such an expression holds its arguments twice, which would double the text at each level of nesting.
  fields((scala.Product) node, !(node instanceof InheritAnalysisRules));
  out.append('}');
  children = outer;
}

void expression(Expression expression) {
  if (expression instanceof WindowSpecDefinition || expression instanceof WindowFrame) return;
  field("@type", typeName(expression.dataType()));
  if (expression instanceof NamedExpression) field("exprId", ((NamedExpression) expression).exprId());
  if (!(expression instanceof LeafExpression)) field("function", expression.prettyName());
}

void operator(LogicalPlan plan) {
  scala.collection.Iterator columns = ((scala.collection.IterableOnce) plan.output()).iterator();
  out.append(",\"ids\":[");
  while (columns.hasNext()) {
    out.append(((Attribute) columns.next()).exprId().id());
    if (columns.hasNext()) out.append(',');
  }
  out.append(']');
  field("deterministic", plan.deterministic());
  if (plan instanceof LocalRelation) rows((LocalRelation) plan);
}

void rows(LocalRelation table) {
  int width = table.output().size(), height = table.data().size();
  if ((long) Math.max(width, 1) * height > MAX_LOCAL_CELLS) return;
  scala.collection.Iterator rows = ((scala.collection.IterableOnce) table.data()).iterator();
  out.append(",\"rows\":[");
  while (rows.hasNext()) {
    InternalRow row = (InternalRow) rows.next();
    out.append('[');
    for (int at = 0; at < width; at++) {
      if (at > 0) out.append(',');
      value(row.isNullAt(at) ? null : row.get(at, ((Attribute) table.output().apply(at)).dataType()));
    }
    out.append(rows.hasNext() ? "]," : "]");
  }
  out.append(']');
}

void files(HadoopFsRelation relation) {
  scala.collection.Iterator paths = ((scala.collection.IterableOnce) relation.location().rootPaths()).iterator();
  field("path", paths.hasNext() ? ((org.apache.hadoop.fs.Path) paths.next()).toUri().getPath() : null);
  field("options", relation.options());
}

void fields(scala.Product product, boolean withTrees) {
  for (int at = 0; at < product.productArity(); at++) {
    String name = product.productElementName(at);
    Object value = product.productElement(at);
    boolean isTree = value instanceof TreeNode || value instanceof scala.collection.Iterable;
    boolean isRows = product instanceof LocalRelation && name.equals("data");
    if (!LEFT_OUT.contains(name) && !isRows && (withTrees || !isTree)) field(name, value);
  }
}

boolean isConstant(Object value) {
  return value instanceof ArrayData || value instanceof MapData || value instanceof InternalRow
      || value.getClass().getName().startsWith("org.apache.spark.unsafe.types.");
}

boolean isPlainData(Object value) {
  return value instanceof scala.Tuple2
      || value instanceof scala.Product && value.getClass().getName().startsWith("org.apache.spark.sql.catalyst.");
}

String typeName(DataType type) {
  boolean isNested = type instanceof StructType || type instanceof ArrayType || type instanceof MapType;
  return isNested ? type.typeName() : type instanceof UserDefinedType ? "udt" : type.simpleString();
}

void begin(Object value) {
  String name = value.getClass().getName();
  out.append("{\"@kind\":\"").append(name.substring(name.lastIndexOf('.') + 1)).append('"');
}

void field(String name, Object value) {
  out.append(",\"").append(name).append("\":");
  value(value);
}

void list(scala.collection.Iterable values) {
  scala.collection.Iterator each = ((scala.collection.IterableOnce) values).iterator();
  out.append('[');
  while (each.hasNext()) {
    value(each.next());
    if (each.hasNext()) out.append(',');
  }
  out.append(']');
}

void list(Object[] values) {
  list((scala.collection.Iterable) scala.Predef.genericWrapArray(values));
}

void text(String text) {
  out.append('"');
  for (int at = 0; at < text.length(); at++) {
    char next = text.charAt(at);
    if (next >= ' ' && next <= '~' && next != '"' && next != '\\') out.append(next);
    else out.append("\\u").append(Integer.toHexString(0x10000 | next).substring(1));
  }
  out.append('"');
}
