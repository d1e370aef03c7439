/* Two Avro inputs of different schemas, joined to Avro output: what each customer has spent.
 *
 *     CUSTOMERS  read into a struct of this program's (reflect)
 *     ORDERS     read into the structs that `tenon schema --c avro/order.avsc` wrote (specific) */
#include <stdio.h>
#include <tenon_avro.h>

#include "order.h"

enum { CUSTOMERS, ORDERS };

typedef struct {
    int64_t id;
    tn_bytes name;
    const char *city; /* may be NULL */
} Customer;

static const tn_avro_member customer_members[] = {
    {TN_AVRO_FIELD(Customer, id)},
    {TN_AVRO_FIELD(Customer, name)},
    {TN_AVRO_OPTIONAL(Customer, city, city, TN_AVRO_SCALAR(char *)),
     .attributes = TN_AVRO_JSON({"default" : null})},
    {0},
};
static const tn_avro_type customer_type = {TN_AVRO_STRUCT(Customer), .members = customer_members};

typedef struct {
    Customer customer;
    int32_t orders;
    int64_t spent; /* in cents */
} Spending;

#define MONEY                                                                                      \
    TN_AVRO_JSON({"type" : "bytes", "logicalType" : "decimal", "precision" : 18, "scale" : 2})

static const tn_avro_member spending_members[] = {
    {TN_AVRO_FIELD_OF(Spending, customer, &customer_type)},
    {TN_AVRO_FIELD(Spending, orders)},
    {TN_AVRO_FIELD_OF(Spending, spent, TN_AVRO_SCALAR_AS(int64_t, MONEY))},
    {0},
};
static const tn_avro_type spending_type = {TN_AVRO_STRUCT(Spending), .members = spending_members};

/* Both mappers emit a customer's id, and one of these. */
static const tn_avro_type *const value_type =
    TN_AVRO_ONE_OF(&customer_type, TN_AVRO_SCALAR(int64_t));

static tn_status map_customer(tn_task *task, const tn_record *record) {
    Customer customer;
    TN_TRY(tn_avro_unpack(tn_avro_record(record), &customer_type, &customer));
    return tn_avro_emit(task, tn_avro_of_long(task, customer.id),
                        tn_avro_pack(task, &customer_type, &customer));
}

static tn_status map_order(tn_task *task, const tn_record *record) {
    Order order;
    TN_TRY(tn_avro_unpack(tn_avro_record(record), &Order_type, &order));
    if (order.status == Status_CANCELLED)
        return tn_count(task, "cancelled", 1);
    int64_t total = 0, cost;
    for (const Line *line = order.lines.items; line < order.lines.items + order.lines.count; line++)
        if (__builtin_mul_overflow(line->price, line->quantity, &cost) ||
            __builtin_add_overflow(total, cost, &total))
            return tn_error(task, "the order's total is too large");
    return tn_avro_emit(task, tn_avro_of_long(task, order.customer), tn_avro_of_long(task, total));
}

static tn_status add_up(tn_task *task, tn_bytes key, tn_group *group) {
    (void)key;
    Spending spending = {0};
    tn_values totals = tn_group_values(group, ORDERS);
    for (tn_bytes total; tn_next(&totals, &total); spending.orders++)
        if (__builtin_add_overflow(spending.spent, tn_avro_long(tn_avro_value(task, total)),
                                   &spending.spent))
            return tn_error(task, "the customer's total is too large");

    tn_values customers = tn_group_values(group, CUSTOMERS);
    for (tn_bytes customer; tn_next(&customers, &customer);) {
        TN_TRY(tn_avro_unpack(tn_avro_value(task, customer), &customer_type, &spending.customer));
        TN_TRY(tn_avro_write(task, tn_avro_pack(task, &spending_type, &spending)));
    }
    return TN_OK;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: avro_inputs CUSTOMERS ORDERS OUT\n", stderr);
        return 2;
    }
    tn_job *job = tn_job_new(NULL);
    tn_job_add_input(job, &(tn_input){.path = argv[1], .tag = CUSTOMERS, .map = map_customer});
    tn_job_read_avro(job, &customer_type);
    tn_job_add_input(job, &(tn_input){.path = argv[2], .tag = ORDERS, .map = map_order});
    tn_job_read_avro(job, &Order_type);
    tn_job_shuffle_avro(job, TN_AVRO_SCHEMA("\"long\""), value_type);
    tn_job_set_reducer(job, &(tn_callbacks){.reduce = add_up});
    tn_job_set_output(job, &(tn_destination){.folder = argv[3]});
    tn_job_write_avro(job, &spending_type);

    tn_status status = tn_job_run(job);
    if (status != TN_OK)
        fprintf(stderr, "avro_inputs: %s\n", tn_job_error(job));
    tn_job_free(job);
    return (int)status;
}
