; Addition and subtraction with carry. These are IR because C++ cannot return a { i8, i32 }.
; The operation is done in a wider type, where the next bit up is the carry or the borrow.

define { i8, i32 } @__cxo_x86_addcarry_32(i8 %flag, i32 %a, i32 %b) nounwind {
  %set = icmp ne i8 %flag, 0
  %in = zext i1 %set to i64
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %partial = add i64 %x, %y
  %total = add i64 %partial, %in
  %value = trunc i64 %total to i32
  %above = lshr i64 %total, 32
  %bit = trunc i64 %above to i1
  %out = zext i1 %bit to i8
  %half = insertvalue { i8, i32 } poison, i8 %out, 0
  %result = insertvalue { i8, i32 } %half, i32 %value, 1
  ret { i8, i32 } %result
}

define { i8, i64 } @__cxo_x86_addcarry_64(i8 %flag, i64 %a, i64 %b) nounwind {
  %set = icmp ne i8 %flag, 0
  %in = zext i1 %set to i128
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %partial = add i128 %x, %y
  %total = add i128 %partial, %in
  %value = trunc i128 %total to i64
  %above = lshr i128 %total, 64
  %bit = trunc i128 %above to i1
  %out = zext i1 %bit to i8
  %half = insertvalue { i8, i64 } poison, i8 %out, 0
  %result = insertvalue { i8, i64 } %half, i64 %value, 1
  ret { i8, i64 } %result
}

define { i8, i32 } @__cxo_x86_subborrow_32(i8 %flag, i32 %a, i32 %b) nounwind {
  %set = icmp ne i8 %flag, 0
  %in = zext i1 %set to i64
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %partial = sub i64 %x, %y
  %total = sub i64 %partial, %in
  %value = trunc i64 %total to i32
  %above = lshr i64 %total, 32
  %bit = trunc i64 %above to i1
  %out = zext i1 %bit to i8
  %half = insertvalue { i8, i32 } poison, i8 %out, 0
  %result = insertvalue { i8, i32 } %half, i32 %value, 1
  ret { i8, i32 } %result
}

define { i8, i64 } @__cxo_x86_subborrow_64(i8 %flag, i64 %a, i64 %b) nounwind {
  %set = icmp ne i8 %flag, 0
  %in = zext i1 %set to i128
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %partial = sub i128 %x, %y
  %total = sub i128 %partial, %in
  %value = trunc i128 %total to i64
  %above = lshr i128 %total, 64
  %bit = trunc i128 %above to i1
  %out = zext i1 %bit to i8
  %half = insertvalue { i8, i64 } poison, i8 %out, 0
  %result = insertvalue { i8, i64 } %half, i64 %value, 1
  ret { i8, i64 } %result
}
